import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import type { Code, DeclaredWorkflow, Field, Language, Message, Setting, Shape } from './language.js';
import { imports, installCommands, migrations, programOf, programs, uses } from './python-programs.js';
import {
  asCall,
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
  type Node,
} from './syntax.js';

const DEEPEST = 8;

/** The decorator of that name on a class or a function, with or without arguments. */
function decorator(definition: Node, name: string): Node | undefined {
  return childrenOf(definition.parent!, 'decorator')
    .map((each) => each.firstNamedChild!)
    .find((each) => (each.type === 'call' ? asCall(each).name : lastName(each)) === name);
}

const isDynamic = (decorated: Node): boolean => optionOf(decorated, 'dynamic')?.type === 'true';

/** Those with a default are left out. */
const parametersOf = (method: Node): Field[] =>
  childrenOf(part(method, 'parameters'))
    .slice(1)
    .flatMap((each) => {
      const name = each.type === 'typed_parameter' ? each.firstNamedChild! : each;
      return name.type === 'identifier' ? { name: name.text, type: part(each, 'type') } : [];
    });

/** A class, after those of the project's that it derives from. */
function lineage(type: Node, code: Code, depth = 0): Node[] {
  const bases = childrenOf(part(type, 'superclasses')).flatMap((base) => {
    const own = code.declaration(base);
    return own?.type === 'class_definition' && !own.equals(type) && depth < DEEPEST
      ? lineage(own, code, depth + 1)
      : [];
  });
  return [...bases, type];
}

const derivesFrom = (types: Node[], base: RegExp): boolean =>
  types.some((type) => childrenOf(part(type, 'superclasses')).some((each) => base.test(lastName(each))));

const assignmentsOf = (type: Node): Node[] =>
  childrenOf(part(type, 'body'), 'expression_statement').flatMap((each) => childrenOf(each, 'assignment'));

/** The annotated attributes of a dataclass or a model. */
function attributesOf(types: Node[], code: Code): (Field & { fallback?: Node })[] {
  const all = types.flatMap(assignmentsOf).flatMap((assignment) => {
    const [type, given] = [part(assignment, 'type'), part(assignment, 'right')];
    if (!type || /^(\w+\.)?ClassVar\b/.test(type.text)) return [];
    const call = given?.type === 'call' && /^[Ff]ield$/.test(asCall(given).name) ? given : undefined;
    const first = call && asCall(call).args.find((each) => !/^(ellipsis|keyword_argument)$/.test(each.type));
    return {
      name: nameOf(assignment),
      key: code.text(optionOf(call, 'validation_alias') ?? optionOf(call, 'alias')),
      type,
      fallback: call ? (first ?? optionOf(call, 'default') ?? optionOf(call, 'default_factory')) : given,
    };
  });
  return [...new Map(all.map((each) => [each.name, each])).values()];
}

function shape(type: Node, code: Code): Shape {
  const [first, ...rest] = childrenOf(type);
  if (/^(type|union_type|binary_operator)$/.test(type.type))
    return shape(childrenOf(type).find(({ text }) => text !== 'None') ?? first!, code);
  const generic = /^(generic_type|subscript)$/.test(type.type);
  const [argument] = rest.flatMap((each) => (each.type === 'type_parameter' ? childrenOf(each) : each));
  // A type that is declared further down is named in a string.
  const name = String(literal(type) ?? lastName(generic ? first : type));
  if (/^(list|sequence|set|frozenset|tuple|iterable)$/i.test(name)) return { item: argument };
  if (/^(dict|mapping)$/i.test(name)) return { fields: [] };
  if (argument && name === 'Literal')
    return { choice: code.value(argument.type === 'type' ? argument.firstNamedChild! : argument) ?? '' };
  if (argument && /^(Optional|Annotated|Union|Required)$/.test(name)) return shape(argument, code);

  const own = code.declaration(type, name);
  if (own?.type !== 'class_definition') return { scalar: name };
  const types = lineage(own, code);
  if (!derivesFrom(types, /Enum$/))
    return { fields: attributesOf(types, code).filter((each) => !each.fallback) };
  const [member] = assignmentsOf(own);
  // `auto()` gives a `StrEnum` its member's name.
  const auto = derivesFrom(types, /^StrEnum$/) ? nameOf(member).toLowerCase() : 1;
  return { choice: literal(part(member, 'right')) ?? auto };
}

function workflowOf(type: Node, code: Code): DeclaredWorkflow[] {
  const defined = decorator(type, 'defn');
  if (!defined) return [];
  const types = lineage(type, code);
  const methods = types.flatMap((each) => inside(each, 'function_definition'));
  const run = methods.findLast((method) => decorator(method, 'run'));
  const waits = types.flatMap(callsIn).some(({ name }) => name === 'wait_condition');
  const messages = methods.flatMap((method): Message | [] => {
    const [signal, update] = [decorator(method, 'signal'), decorator(method, 'update')];
    const handler = signal ?? update;
    if (!handler || !waits || isDynamic(handler)) return [];
    const name = code.text(optionOf(handler, 'name')) ?? nameOf(method);
    return { kind: signal ? 'signal' : 'executeUpdate', name, parameters: parametersOf(method) };
  });
  const dynamic = isDynamic(defined);
  const name = code.text(optionOf(defined, 'name')) ?? nameOf(type);
  return [{ name, dynamic, parameters: run && !dynamic ? parametersOf(run) : [], messages, code: types }];
}

/** The fields of a class of pydantic-settings. */
function settingsOf(type: Node, code: Code): Setting[] {
  const types = lineage(type, code);
  if (!derivesFrom(types, /^BaseSettings$/)) return [];
  const prefixes = types.map(
    (each) =>
      optionOf(each, 'env_prefix') ??
      part(
        inside(each, 'assignment').find((assignment) => nameOf(assignment) === 'env_prefix'),
        'right',
      ),
  );
  const prefix = code.text(prefixes.findLast(Boolean)) ?? '';
  return attributesOf(types, code).map(({ name, key, fallback }) => ({
    name: (key ?? prefix + name).toUpperCase(),
    fallback: code.text(fallback),
    required: !fallback,
  }));
}

const classesOf = ({ sources }: Code): Node[] =>
  sources.flatMap(({ root }) => inside(root, 'class_definition'));

export const python: Language = {
  extension: 'py',
  parse: await parserFor('python'),
  sdk: 'temporalio',
  ...{ imports, uses, programs, programOf, migrations, shape },

  declarations: (root) =>
    inside(root, 'class_definition', 'assignment').filter((each) => !enclosing(each, 'function_definition')),

  makesWorker: ({ imports }) => imports.some((name) => /^temporalio\.worker(\.Worker)?$/.test(name)),

  workflows: (code) => classesOf(code).flatMap((type) => workflowOf(type, code)),

  settings: (code) => [
    ...classesOf(code).flatMap((type) => settingsOf(type, code)),
    ...code.sources
      .flatMap(({ root }) => inside(root, 'subscript'))
      .filter((each) => lastName(part(each, 'value')) === 'environ')
      .flatMap((each) => code.text(part(each, 'subscript')) ?? [])
      .map((name) => ({ name })),
  ],

  jobSteps: (folder) => [
    {
      uses: 'actions/setup-python@v7',
      with: existsSync('.python-version')
        ? { 'python-version-file': posix.join(folder, '.python-version') }
        : { 'python-version': '3.13' },
    },
    ...installCommands().map((run) => ({ run })),
  ],
};
