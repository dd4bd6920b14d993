import { posix } from 'node:path';
import {
  buildCommand,
  isSpringApplication,
  moduleOf,
  packageOf,
  programOf,
  programs,
} from './java-programs.js';
import type { Code, DeclaredWorkflow, Field, Language, Message, Setting, Shape, Source } from './language.js';
import { projectFiles } from './project-files.js';
import {
  callsIn,
  childrenOf,
  inside,
  lastName,
  nameOf,
  optionOf,
  parserFor,
  part,
  type Node,
} from './syntax.js';

const TYPES = ['class_declaration', 'interface_declaration', 'record_declaration', 'enum_declaration'];

const modifiersOf = (declaration: Node): Node | undefined => childrenOf(declaration, 'modifiers')[0];

const annotation = (declaration: Node, name: string): Node | undefined =>
  childrenOf(modifiersOf(declaration)).find((each) => lastName(part(each, 'name')) === name);

function fieldOf(declaration: Node, name: string, code: Code): Field {
  const renamed = annotation(declaration, 'JsonProperty');
  const key = optionOf(renamed, 'value') ?? childrenOf(part(renamed, 'arguments'))[0];
  return { name, key: code.text(key), type: part(declaration, 'type') };
}

const parametersOf = (declaration: Node, code: Code): Field[] =>
  childrenOf(part(declaration, 'parameters'), 'formal_parameter').map((each) =>
    fieldOf(each, nameOf(each), code),
  );

const implementations = (name: string, { sources }: Code): Node[] =>
  sources
    .flatMap(({ root }) => inside(root, 'class_declaration'))
    .filter((type) => inside(part(type, 'interfaces'), 'type_identifier').some(({ text }) => text === name));

function fieldsOf(type: Node | undefined, code: Code): Field[] {
  if (!type) return [];
  if (type.type === 'record_declaration') return parametersOf(type, code);
  if (type.type === 'interface_declaration') return fieldsOf(implementations(nameOf(type), code)[0], code);
  const [base] = inside(part(type, 'superclass'), 'type_identifier');
  const inherited = base && base.text !== nameOf(type) ? fieldsOf(code.declaration(base), code) : [];
  const isSent = (field: Node): boolean =>
    !annotation(field, 'JsonIgnore') &&
    !modifiersOf(field)?.children.some((each) => /^(static|transient)$/.test(each.type));
  const own = childrenOf(part(type, 'body'), 'field_declaration')
    .filter(isSent)
    .flatMap((field) =>
      field.childrenForFieldName('declarator').map((each) => fieldOf(field, nameOf(each), code)),
    );
  return [...inherited, ...own];
}

function shape(type: Node, code: Code): Shape {
  if (type.type === 'array_type')
    return type.text === 'byte[]' ? { choice: '' } : { item: part(type, 'element') };
  const [raw = type, list] = type.type === 'generic_type' ? childrenOf(type) : [];
  const [name, [argument]] = [lastName(raw), childrenOf(list)];
  const own = code.declaration(raw);
  if (own?.type === 'enum_declaration') return { choice: nameOf(inside(own, 'enum_constant')[0]) };
  if (own && TYPES.includes(own.type)) return { fields: fieldsOf(own, code) };
  if (/(List|Set|Collection)$/.test(name)) return { item: argument };
  if (name.endsWith('Map')) return { fields: [] };
  return argument && name === 'Optional' ? shape(argument, code) : { scalar: name };
}

function workflowOf(type: Node, code: Code): DeclaredWorkflow[] {
  const methods = childrenOf(part(type, 'body'), 'method_declaration');
  const run = methods.find((method) => annotation(method, 'WorkflowMethod'));
  if (!run) return [];
  const own = implementations(nameOf(type), code);
  const waits = own.flatMap(callsIn).some(({ name }) => name === 'await');
  const messages = methods.flatMap((method): Message | [] => {
    const [signal, update] = [annotation(method, 'SignalMethod'), annotation(method, 'UpdateMethod')];
    if (!waits || !(signal ?? update)) return [];
    const name = code.text(optionOf(signal ?? update, 'name')) ?? nameOf(method);
    return { kind: signal ? 'signal' : 'executeUpdate', name, parameters: parametersOf(method, code) };
  });
  const name = code.text(optionOf(annotation(run, 'WorkflowMethod'), 'name')) ?? nameOf(type);
  return [{ name, parameters: parametersOf(run, code), messages, code: [...own, type] }];
}

/** Spring takes `${NAME}` and `${NAME:default}` from the environment, and any property from its name in capitals. */
function springSettings(): Setting[] {
  const text = projectFiles('**/src/main/resources/application.{yml,yaml,properties}')
    .map(([, each]) => each)
    .join('\n');
  const named = [...text.matchAll(/\$\{([A-Z][A-Z\d_]*)(?::([^}]*))?\}/g)].map(([, name, fallback]) => ({
    ...{ name: name!, fallback },
    required: fallback === undefined,
  }));
  const [url] = /jdbc:(postgresql|mysql|mariadb|sqlite):[^\s}'"]*/.exec(text) ?? [];
  const source = [{ name: 'URL', fallback: url }, { name: 'USERNAME' }, { name: 'PASSWORD' }];
  return [
    ...named,
    ...source.flatMap((each) => (url ? { ...each, name: `SPRING_DATASOURCE_${each.name}` } : [])),
  ];
}

const classOf = (source: Source): string => `${packageOf(source)}.${posix.basename(source.path, '.java')}`;

export const java: Language = {
  extension: 'java',
  parse: await parserFor('java'),
  sdk: 'io.temporal.',
  timeout: 300_000,
  ...{ programs, programOf, shape },

  imports: (root) => childrenOf(root, 'import_declaration').map((each) => childrenOf(each)[0]!.text),

  // Spring finds the classes of its module with no import.
  uses: (source, { sources }) =>
    sources.filter(
      (other) =>
        other.folder === source.folder ||
        (isSpringApplication(source) && moduleOf(other) === moduleOf(source)) ||
        source.imports.some(
          (name) => name === packageOf(other) || `${name}.`.startsWith(`${classOf(other)}.`),
        ),
    ),

  declarations: (root) => [
    ...inside(root, ...TYPES),
    ...inside(root, 'field_declaration', 'constant_declaration').flatMap((each) =>
      each.childrenForFieldName('declarator'),
    ),
  ],

  makesWorker: ({ imports }) => imports.some((name) => /^io\.temporal\.(worker|spring\.boot)\b/.test(name)),

  workflows: (code) => [
    ...code.sources
      .flatMap(({ root }) => inside(root, 'interface_declaration'))
      .flatMap((type) => workflowOf(type, code)),
    ...implementations('DynamicWorkflow', code).map((type) => ({
      ...{ name: nameOf(type), dynamic: true },
      ...{ parameters: [], messages: [], code: [type] },
    })),
  ],

  // An application runs Flyway or Liquibase as it starts.
  migrations: () => [],

  settings: springSettings,

  jobSteps: () => [
    { uses: 'actions/setup-java@v5', with: { distribution: 'temurin', 'java-version': 21 } },
    { run: buildCommand(false) },
  ],
};
