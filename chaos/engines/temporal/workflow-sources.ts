// Finds the line of the user's workflow that a finding is about.
import { existsSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundledFiles } from '../../core/source-map.js';
import { nearestManifest } from '../../suite/nearest-manifest.js';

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
  private files = new Map<string, string[]>();
  /** The package.json of the package that has the workflow. A wrapper library may be another one of the same workspace. */
  private readonly home?: string;

  constructor(
    bundle: string,
    private readonly workflow: string,
  ) {
    for (const [file, text] of bundledFiles(bundle))
      if (isUsers(file)) this.files.set(file, text.split('\n'));
    const definition = this.workflowFunction();
    this.home = definition && nearestManifest(definition);
    this.files = new Map([...this.files].sort(([a], [b]) => Number(this.isHome(b)) - Number(this.isHome(a))));
  }

  /** The user's frames of a stack, from the one that names the activity outwards. None if a library chose the activity. */
  inStack(stack: string[], activity = ''): string[] {
    const own = stack.filter((place) => this.textAt(place) !== undefined);
    const naming = activity ? own.findIndex((place) => this.textAt(place)!.includes(activity)) : -1;
    if (naming >= 0) return own.slice(naming);
    if (own[0] !== stack[0]) return [];
    const atHome = own.filter((place) => this.isHome(place));
    return atHome.length > 0 || activity ? atHome : own;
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

  private isHome(place: string): boolean {
    return this.home === undefined || nearestManifest(place) === this.home;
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
