// Finds where a project's activities come from.
import { dirname, resolve } from 'node:path';
import { explain } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { inspect } from '../worker/inspect.js';
import type { InspectSetup, WorkerFacts } from '../worker/inspect-main.js';
import type { Confinement } from '../sandbox/sandbox.js';
import type { Project } from './project.js';
import { isForDevelopment, runUntilWorker, scriptCommand, startScripts } from './scripts.js';
import { sourceOf } from './source-of.js';
import { pathCode } from './suite-text.js';
import { valuesFor } from './variables.js';
import { workerFiles } from './worker-files.js';

const MOST_FAILED = 3;
/** A file may complain of one missing variable at a time. */
const MOST_ROUNDS = 6;

export interface FoundWorkers {
  files: string[];
  args?: string[];
  workers: WorkerFacts[];
  /** The variables that their scripts set, and made-up values for those that they do not start without. */
  env: Record<string, string>;
  /** Why other files did not start one. */
  problems: string[];
}

/** Whether a file, or another below its folder, has a function with one of these names. */
function defines(project: Project, entry: string, names: string[]): boolean {
  const folder = dirname(entry).replace(/(^|\/)(workers?|bin)$|^\.$/, '');
  const pattern = new RegExp(`\\b(${names.join('|').replaceAll('$', '\\$')})\\b`);
  return project.filesWith(pattern).some((file) => file.startsWith(folder));
}

export interface Search {
  setup: Omit<InspectSetup, 'workerFiles'>;
  /** The activities that the workflows call. */
  needed: string[];
  /** Without it, no start script is run. */
  confinement?: Confinement;
  /** Whether the suite will build the project. Otherwise its compiled code could be stale. */
  isBuilt: boolean;
}

/**
 * The first file that gets as far as `Worker.create`, and further ones for as long as workflows or activities are
 * missing. The files that the start scripts run come before those that the source suggests.
 */
export async function findWorkers(
  host: Host,
  project: Project,
  { setup, needed, confinement, isBuilt }: Search,
): Promise<FoundWorkers> {
  const found: FoundWorkers = { files: [], workers: [], env: {}, problems: [] };
  const tried = new Set<string>();
  const missing = (): string[] =>
    needed.filter((name) => !found.workers.some(({ activities }) => activities.includes(name)));
  const lacksWorkflows = (): boolean => !found.workers.some(({ hasWorkflows }) => hasWorkflows);

  async function withVariables<T>(start: (given: Search['setup']) => Promise<T>): Promise<T> {
    for (let round = 1; ; round++) {
      const env = { ...setup.env, ...found.env };
      try {
        return await start({ ...setup, env });
      } catch (error) {
        const more = valuesFor(explain(error), project, env);
        if (round === MOST_ROUNDS || Object.keys(more).length === 0) throw error;
        Object.assign(found.env, more);
      }
    }
  }

  async function tryFile(file: string, workerArgs = found.args): Promise<void> {
    tried.add(sourceOf(file));
    const workers = await withVariables((given) =>
      inspect(host, { ...given, workerFiles: [resolve(file)], workerArgs }),
    );
    const adds = workers.some(
      ({ activities, hasWorkflows }) =>
        (lacksWorkflows() && hasWorkflows) || missing().some((name) => activities.includes(name)),
    );
    if (!adds && found.files.length > 0) return;
    found.files.push(file);
    found.workers.push(...workers);
    if (workerArgs?.length) found.args = workerArgs;
  }
  const noteFailure = (what: string) => (error: unknown) =>
    void found.problems.push(`${what} did not start a worker: ${explain(error)}`);

  async function tryScript(script: string): Promise<void> {
    const { file, args, env } = await withVariables((given) => runUntilWorker(script, given, confinement!));
    if (tried.has(sourceOf(file))) return;
    // The addresses of the harness's servers outweigh the script's.
    found.env = {
      ...found.env,
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !(name in setup.env))),
    };
    await tryFile(isBuilt ? file : sourceOf(file), found.files.length === 0 ? args : undefined);
  }
  for (const script of confinement ? startScripts() : []) {
    if (!lacksWorkflows() && missing().length === 0) break;
    // It would start the same worker again, and a watcher empties the folder that the build has filled.
    if (!lacksWorkflows() && isForDevelopment(script)) continue;
    const command = `\`${await scriptCommand(script)}\``;
    host.say(`Running ${command} as far as Worker.create`);
    await tryScript(script).catch(noteFailure(command));
  }

  const mostProblems = found.problems.length + MOST_FAILED;
  for (const file of workerFiles(project).filter((each) => !tried.has(sourceOf(each)))) {
    if (found.problems.length === mostProblems) break;
    if (!lacksWorkflows() && (missing().length === 0 || !defines(project, file, missing()))) continue;
    host.say(`Running ${file} as far as Worker.create`);
    await tryFile(file).catch(noteFailure(file));
  }
  return found;
}

/** For a project with no worker: code that imports the modules named after activities, once the servers are up. */
export function activitiesCode(project: Project): string {
  const files = project.filesWith(/export/).filter((file) => /activit/i.test(file));
  const barrels = files.filter((file) => /activities(\/index)?\.\w+$/.test(file));
  const parts = (barrels.length > 0 ? barrels.slice(0, 1) : files).map((file) => {
    const module = `(await import(${pathCode(file.replace(/ts$/, 'js'))}))`;
    const factory = /export (?:async )?(?:function|const) ((?:create|make|build)\w*Activities)/.exec(
      project.texts.get(file)!,
    )?.[1];
    return factory ? `...(await ${module}.${factory}())` : `...${module}`;
  });
  const [only] = /^\.\.\.\(await (import\([^)]*\))\)$/.exec(parts.join())?.slice(1) ?? [];
  return only ? `() => ${only}` : `async () => ({ ${parts.join(', ')} })`;
}
