// Finds the line of the user's workflow that a finding is about.
import { existsSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGE = fileURLToPath(new URL('../../../../', import.meta.url));
/** The harness and the saga library, when this package is linked or is the project. */
const OURS = /^(dist\/)?(chaos|workflows\/(saga|agent|index\.\w+))(\/|$)/;
const COMMENT = /^\s*(\/\/|\/?\*)/;

function isUsers(file: string): boolean {
  const path = relative(PACKAGE, file).replaceAll(sep, '/');
  return (
    isAbsolute(file) && !file.split(sep).includes('node_modules') && !OURS.test(path) && existsSync(file)
  );
}

const escaped = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');
const inQuotes = (name: string): string => `['"\`]${escaped(name)}['"\`]`;

/** What a finding needs of the user's workflow code. */
export interface WorkflowCode extends Pick<WorkflowSources, 'inStack' | 'declaration' | 'workflowFunction'> {
  /** Puts advice into the words of the SDK that it uses. */
  inOwnTerms?(text: string): string;
}

/** The user's own files in a workflow bundle. Places are `file:line`, with the file's whole path. */
export class WorkflowSources {
  private readonly files = new Map<string, string[]>();

  constructor(
    bundle: string,
    private readonly workflow: string,
  ) {
    const map = Buffer.from(bundle.slice(bundle.lastIndexOf('base64,') + 'base64,'.length), 'base64');
    const { sources, sourcesContent } = JSON.parse(map.toString()) as Record<string, (string | null)[]>;
    for (const [index, file] of sources!.entries())
      if (file && isUsers(file)) this.files.set(file, (sourcesContent?.[index] ?? '').split('\n'));
  }

  /** The user's frames of a stack, from the one that names the activity outwards. None if a library scheduled it. */
  inStack(stack: string[], activity = ''): string[] {
    if (this.textAt(stack[0] ?? '') === undefined) return [];
    const own = stack.filter((place) => this.textAt(place) !== undefined);
    return own.slice(
      Math.max(
        0,
        own.findIndex((place) => this.textAt(place)!.includes(activity)),
      ),
    );
  }

  /** Where the text names the activity: as a step of the library's, as an agent's tool, or in a call. */
  declaration(activity: string): string | undefined {
    const [agent, part] = activity.split('.');
    const agentAt = part && this.find(`\\bname: *${inQuotes(agent!)}`);
    return (
      this.find(`\\b(run|undo): *${inQuotes(activity)}`) ??
      (agentAt ? (this.find(`^\\s*['"]?${escaped(part)}['"]?[:(]`, agentAt) ?? agentAt) : undefined) ??
      this.find(`(?<![\\w$]|function )${escaped(activity)}(['"\`]\\])?\\((?!\\w+\\??:)`) ??
      this.find(inQuotes(activity))
    );
  }

  workflowFunction(): string | undefined {
    return this.find(`\\b(function\\s+|const\\s+|exports\\.)${escaped(this.workflow)}\\b`);
  }

  private textAt(place: string): string | undefined {
    const colon = place.lastIndexOf(':');
    return this.files.get(place.slice(0, colon))?.[Number(place.slice(colon + 1)) - 1];
  }

  /** The first line that matches or, given `after`, the first below that place. */
  private find(pattern: string, after?: string): string | undefined {
    const regExp = new RegExp(pattern);
    for (const [file, lines] of this.files) {
      if (after && !after.startsWith(`${file}:`)) continue;
      const from = after ? Number(after.slice(file.length + 1)) : 0;
      const index = lines.findIndex((line, at) => at >= from && !COMMENT.test(line) && regExp.test(line));
      if (index >= 0) return `${file}:${index + 1}`;
    }
  }
}
