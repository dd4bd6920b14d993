// What init has to know of a language other than TypeScript. It reads declarations from the text, and checks by running.

/** A project's files of one language, other than tests, by their paths. */
export type Sources = Map<string, string>;

/** A parameter, or a field of a type. */
export interface Field {
  /** As the code spells it. */
  name: string;
  /** In JSON, if that differs. */
  key?: string;
  type: string;
}

export interface DeclaredWorkflow {
  /** Its type, as Temporal knows it. */
  name: string;
  /** The name by which a worker's code registers it. */
  symbol: string;
  parameters: Field[];
  /** The signals and updates that it seems to wait for. */
  messages: { kind: 'signal' | 'executeUpdate'; name: string; parameters: Field[] }[];
  code: string;
}

export interface Start {
  command: string;
  /** The file that has the worker. */
  file: string;
  env?: Record<string, string>;
}

/** A step of a GitHub Actions job. */
export type JobStep = Record<string, unknown>;

export interface Language {
  extension: string;
  /** Matches a file that uses Temporal's SDK. */
  sdk: RegExp;
  /** How long a worker may take to start, if it may have to be compiled first. */
  timeout?: number;
  /** The ways to start a worker, the likeliest first. */
  starts(sources: Sources): Start[];
  /** The command for a file that is a program. */
  program(file: string, text: string): string | undefined;
  /** What a CI runner has to do before it can start the worker. `folder` is the project's, in its repository. */
  jobSteps(folder: string): JobStep[];
  workflows(sources: Sources): DeclaredWorkflow[];
  /** Those that a value has to have. Nothing if the type is not the project's own. */
  fields(type: string, code: string): Field[] | undefined;
  /** The type of a list's items. */
  item(type: string): string | undefined;
}

/** Splits at the commas that are in no brackets. */
export function splitList(text: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const character of text) {
    depth += Number('([{<'.includes(character)) - Number(')]}>'.includes(character));
    if (character === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

export function filesWith(sources: Sources, pattern: RegExp): string[] {
  return [...sources].flatMap(([file, text]) => (pattern.test(text) ? file : []));
}

/** Those named after a worker first. */
export function workersFirst(files: string[]): string[] {
  return files.toSorted((a, b) => Number(/worker/i.test(b)) - Number(/worker/i.test(a)));
}
