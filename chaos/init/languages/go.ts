import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { shellWord } from '../../core/printable.js';
import type {
  Code,
  DeclaredWorkflow,
  Field,
  Language,
  Message,
  Program,
  Setting,
  Shape,
  Source,
} from './language.js';
import { commandLine, statedCommands } from './stated-commands.js';
import {
  callsIn,
  childrenOf,
  enclosing,
  inside,
  lastName,
  literal,
  nameOf,
  optionOf,
  parserFor,
  part,
  type Call,
  type Node,
} from './syntax.js';

const FUNCTIONS = ['function_declaration', 'method_declaration'];

const mains = ({ sources }: Code): Source[] =>
  sources.filter(({ root }) =>
    childrenOf(root, 'function_declaration').some((each) => nameOf(each) === 'main'),
  );

const run = (main: Source, args: string[] = []): Program => ({
  command: `go run ${shellWord(main.folder === '.' ? '.' : `./${main.folder}`)} ${commandLine(args)}`.trim(),
  entries: [main],
});

/** The `main` that an argument of `go run` or `go build` names. */
const mainAt = (word: string, code: Code): Source | undefined =>
  mains(code).find(({ folder, path }) => [folder, path].includes(posix.join(word, '.').replace(/\/$/, '')));

function programOf([first = '', ...args]: string[], code: Code): Program | undefined {
  if (first === 'go') {
    const index = args[0] === 'run' ? args.findIndex((word) => mainAt(word, code)) : -1;
    return index < 0 ? undefined : run(mainAt(args[index]!, code)!, args.slice(index + 1));
  }
  const name = posix.basename(first);
  const built = statedCommands()
    .map(({ words }) => words)
    .filter((words) => words[1] === 'build' && posix.basename(words[words.indexOf('-o') + 1]!) === name)
    .map((words) => mainAt(words.at(-1)!, code) ?? mainAt('.', code));
  const main = built.find(Boolean) ?? mains(code).find(({ folder }) => posix.basename(folder) === name);
  return main && run(main, args);
}

/** In `a, b string`, both have the type. */
const parametersOf = (declaration: Node): Field[] =>
  childrenOf(part(declaration, 'parameters'), 'parameter_declaration').flatMap((each) => {
    const names = each.childrenForFieldName('name').map(({ text }) => text);
    return (names.length > 0 ? names : ['input']).map((name) => ({ name, type: part(each, 'type') }));
  });

/** Tags are text of their own form: `key:"value"`, with spaces between. */
const tagsOf = (field: Node): Record<string, string | undefined> =>
  Object.fromEntries(
    [...String(literal(part(field, 'tag')) ?? '').matchAll(/([\w-]+):"([^"]*)"/g)].map(
      ([, key, value]) => [key!, value] as const,
    ),
  );

function fieldsOf(field: Node, code: Code): Field[] {
  const [type, names] = [part(field, 'type')!, field.childrenForFieldName('name')];
  const key = tagsOf(field).json?.split(',')[0];
  if (key === '-') return [];
  if (names.length === 0 && !key) {
    const embedded = shape(type, code);
    return 'fields' in embedded ? embedded.fields : [];
  }
  return (names.length > 0 ? names : [type])
    .map(lastName)
    .filter((name) => /^[A-Z]/.test(name))
    .map((name) => ({
      ...{ name, type },
      // Go reads a key whatever its case.
      key: key || name.replace(/^[A-Z]+?(?=[A-Z]?[a-z]|$)/, (start) => start.toLowerCase()),
    }));
}

function shape(type: Node, code: Code): Shape {
  if (type.type === 'pointer_type') return shape(type.firstNamedChild!, code);
  if (type.type === 'map_type' || type.text === 'json.RawMessage') return { fields: [] };
  if (type.type === 'struct_type')
    return { fields: childrenOf(type.firstNamedChild!).flatMap((field) => fieldsOf(field, code)) };
  if (part(type, 'element')) return type.text === '[]byte' ? { choice: '' } : { item: part(type, 'element') };
  const own = code.declaration(type);
  // `type Time = time.Time` would lead back to itself.
  if (!own?.type.startsWith('type_') || part(own, 'type')!.equals(type)) return { scalar: lastName(type) };
  const member = inside(own.tree.rootNode, 'const_spec').find(
    (each) => part(each, 'type')?.text === nameOf(own),
  );
  const choice = code.value(part(member, 'name'));
  return choice === undefined ? shape(part(own, 'type')!, code) : { choice };
}

/** A function, and those of its package that it calls or passes on, other than its children. */
function withHelpers(start: Node, code: Code): Node[] {
  const { folder } = code.sourceOf(start);
  const functions = code.sources
    .filter((source) => source.folder === folder)
    .flatMap(({ root }) => childrenOf(root, ...FUNCTIONS))
    .filter(takesContext);
  const reached = [start];
  for (const each of reached) {
    const names = new Set(
      inside(part(each, 'body'), 'identifier', 'field_identifier').map(({ text }) => text),
    );
    for (const { name, args } of callsIn(each))
      if (name === 'ExecuteChildWorkflow') names.delete(lastName(args[1]));
    reached.push(
      ...functions.filter((next) => names.has(nameOf(next)) && !reached.some(({ id }) => id === next.id)),
    );
  }
  return reached;
}

const takesContext = (declaration: Node): boolean =>
  parametersOf(declaration)[0]?.type?.text === 'workflow.Context';

/** What a signal's channel is read into, by the variable that the same function gives to `Receive`. */
function payloadOf({ node }: Call): Field[] {
  const scope = enclosing(node, ...FUNCTIONS)!;
  const channel = enclosing(node, 'short_var_declaration')?.firstNamedChild?.text;
  const reads = callsIn(scope).filter(({ name }) => name.startsWith('Receive'));
  const read =
    reads.find(({ callee }) => [node.text, channel].some((each) => callee.startsWith(`${each}.`))) ??
    reads.find((each) => each.node.startIndex > node.startIndex);
  const name = part(read?.args.at(-1), 'operand')?.text;
  const variable = inside(scope, 'var_spec').find((each) => nameOf(each) === name);
  return variable ? [{ name: name!, type: part(variable, 'type') }] : [];
}

function workflows(code: Code): DeclaredWorkflow[] {
  const sources = code.sources.filter(code.usesSdk);
  const calls = sources.flatMap(({ root }) => callsIn(root));
  const sentInside = calls.flatMap(({ name, args }) =>
    /^Signal(External|Child)Workflow$/.test(name) ? code.text(args.at(-2)) : [],
  );
  function messageOf(call: Call): Message | [] {
    const name = code.text(call.args[1]);
    if (!name || sentInside.includes(name)) return [];
    if (call.name === 'GetSignalChannel') return { kind: 'signal', name, parameters: payloadOf(call) };
    if (!call.name.startsWith('SetUpdateHandler')) return [];
    return {
      kind: 'executeUpdate',
      name,
      parameters: call.args[2] ? parametersOf(call.args[2]).slice(1) : [],
    };
  }
  const functions = sources.flatMap(({ root }) => childrenOf(root, ...FUNCTIONS)).filter(takesContext);
  return functions.flatMap((declaration) => {
    const symbol = nameOf(declaration);
    const registered = calls.find(
      ({ name, args }) => /^Register(Dynamic)?Workflow/.test(name) && lastName(args[0]) === symbol,
    );
    // Any other is a part of some workflow. One that is exported may be registered from a list.
    if (!registered && !/^[A-Z]/.test(symbol)) return [];
    const own = withHelpers(declaration, code);
    const dynamic = registered?.name.includes('Dynamic');
    return {
      name: code.text(optionOf(registered?.args[1], 'Name')) ?? symbol,
      dynamic,
      parameters: dynamic ? [] : parametersOf(declaration).slice(1),
      messages: own.flatMap(callsIn).flatMap(messageOf),
      code: own,
    };
  });
}

/** The tags of caarlos0/env, cleanenv and envconfig, and Viper's where they name a variable. */
function settingOf(field: Node): Setting | [] {
  const tags = tagsOf(field);
  const [name = '', ...options] = (tags.env ?? tags.envconfig ?? tags.mapstructure ?? '').split(',');
  if (!/^[A-Z][A-Z\d_]*$/.test(name)) return [];
  return {
    name,
    fallback: tags.envDefault ?? tags['env-default'] ?? tags.default,
    required: [tags.required, tags['env-required']].includes('true') || options.includes('required'),
  };
}

export const go: Language = {
  extension: 'go',
  parse: await parserFor('go'),
  sdk: 'go.temporal.io/sdk/',
  timeout: 300_000,
  ...{ programOf, workflows, shape },

  imports: (root) => inside(root, 'import_spec').map((each) => String(literal(part(each, 'path')))),

  // The package at the module's root has no folder to be known by, so it is taken to be used.
  uses: ({ folder, imports }, code) =>
    code.sources.filter(
      (other) =>
        other.folder === folder ||
        imports.some((name) => name.endsWith(`/${other.folder}`)) ||
        (other.folder === '.' && inside(other.root, 'package_identifier')[0]?.text !== 'main'),
    ),

  declarations: (root) =>
    childrenOf(root, 'type_declaration', 'const_declaration', 'var_declaration').flatMap((each) =>
      inside(each, 'type_spec', 'type_alias', 'const_spec', 'var_spec'),
    ),

  makesWorker: ({ imports }) => imports.includes('go.temporal.io/sdk/worker'),

  programs: (code) => mains(code).map((main) => run(main)),

  migrations: (code) =>
    mains(code).flatMap((main) =>
      /migrat/.test(main.folder) ? [run(main).command, run(main, ['up']).command] : [],
    ),

  settings: ({ sources }) =>
    sources.flatMap(({ root }) => inside(root, 'field_declaration')).flatMap(settingOf),

  jobSteps: (folder) => [
    {
      uses: 'actions/setup-go@v7',
      with: existsSync('go.mod')
        ? {
            'go-version-file': posix.join(folder, 'go.mod'),
            'cache-dependency-path': posix.join(folder, 'go.sum'),
          }
        : { 'go-version': 'stable' },
    },
    { run: 'go mod download' },
  ],
};
