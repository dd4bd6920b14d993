// What init has to know of a language other than TypeScript. It reads declarations from the source, and checks by running.
import type { Variable } from '../variables.js';
import type { Node } from './syntax.js';

export interface Source {
  path: string;
  folder: string;
  root: Node;
  imports: string[];
}

/** A project's files of one language, other than tests. */
export interface Code {
  language: Language;
  sources: Source[];
  sourceOf(node: Node): Source;
  usesSdk: (source: Source) => boolean;
  /** The files that a program which begins at these has. */
  reach(entries: Source[]): Source[];
  /** The type or the constant that a name stands for. Of several with that name, it is the nearest. */
  declaration(reference: Node, name?: string): Node | undefined;
  /** The value of a literal, or of a constant that is one. */
  value(node: Node | undefined): string | number | undefined;
  text(node: Node | undefined): string | undefined;
}

/** A parameter, or a field of a type. */
export interface Field {
  /** As the code spells it. */
  name: string;
  /** In JSON, if that differs. */
  key?: string;
  type?: Node;
}

/** What a type's values are like in JSON. A `scalar` has the name that the language gives it. */
export type Shape =
  { item: Node | undefined } | { fields: Field[] } | { choice: string | number } | { scalar: string };

export interface Message {
  kind: 'signal' | 'executeUpdate';
  name: string;
  parameters: Field[];
}

export interface DeclaredWorkflow {
  /** Its type, as Temporal knows it. */
  name: string;
  /** It takes any type that its worker has no other workflow for. */
  dynamic?: boolean;
  parameters: Field[];
  /** The signals and updates that it seems to wait for. */
  messages: Message[];
  /** The declarations that hold its code. */
  code: Node[];
}

/** A way to run one of the project's own programs. */
export interface Program {
  command: string;
  /** The files at which it begins. */
  entries: Source[];
  env?: Record<string, string>;
  /** What has to run first. */
  build?: string;
  /** It is meant to keep running. */
  isService?: boolean;
}

export interface Setting extends Variable {
  /** The code is declared to fail without it. */
  required?: boolean;
}

/** A step of a GitHub Actions job. */
export type JobStep = Record<string, unknown>;

export interface Language {
  extension: string;
  parse(text: string): Node;
  /** How the names of the SDK's modules begin. */
  sdk: string;
  /** How long a worker may take to start, if it may have to be compiled first. */
  timeout?: number;
  /** The names of the modules that a file imports. */
  imports(root: Node): string[];
  /** The project's files that a program with this file has too. */
  uses(source: Source, code: Code): Source[];
  /** The types and the constants that a file declares. */
  declarations(root: Node): Node[];
  makesWorker(this: void, source: Source): boolean;
  /** Those that the source shows. */
  programs(code: Code): Program[];
  /** How to run here what a command of the project's runs, perhaps in a container. */
  programOf(words: string[], code: Code): Program | undefined;
  /** The usual commands of the migration tools that the project has. */
  migrations(code: Code): string[];
  /** The environment variables that the project declares, as in a class of settings. */
  settings(code: Code): Setting[];
  workflows(code: Code): DeclaredWorkflow[];
  shape(type: Node, code: Code): Shape;
  /** What a CI runner has to do before it can start the worker. `folder` is the project's, in its repository. */
  jobSteps(folder: string): JobStep[];
}
