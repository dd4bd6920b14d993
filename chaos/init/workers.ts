// Finds where a project's activities come from.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { dirname, join, resolve } from 'node:path';
import { createBirpc } from 'birpc';
import { explain } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { logTail } from '../servers/log-tail.js';
import { forkChild, howItEnded } from '../worker/fork-child.js';
import type { InspectSetup, InspectSide, WorkerFacts } from '../worker/inspect-main.js';
import type { Project } from './project.js';
import { pathCode } from './suite-text.js';
import { valuesFor } from './variables.js';

const MOST_FAILED = 3;
/** A file may complain of one missing variable at a time. */
const MOST_ROUNDS = 6;

/** The files that may start a worker, the likeliest first. */
function workerFiles(project: Project): string[] {
  const scripts = Object.values(project.manifest.scripts ?? {}).join(' ');
  const makes = project.filesWith(/^(?!\s*(\*|\/\/)).*\b(Worker\.create\(|workflowsPath\b)/m);
  const applications = makes.length > 0 ? project.filesWith(/NestFactory\.create/) : [];
  // A provider or a module starts nothing by itself, and nor does a script that only bundles or replays.
  const starts = makes.filter((file) => {
    const text = project.texts.get(file)!;
    const onlyBundles = /bundleWorkflowCode|runReplayHistor/.test(text) && !text.includes('Worker.create(');
    return !/@(Injectable|Module)\(/.test(text) && !onlyBundles;
  });
  const rank = (file: string): number =>
    2 * Number(/worker/i.test(file)) + Number(scripts.includes(file.replace(/^src\/|\.\w+$/g, '')));
  const entries = project
    .filesWith(/./)
    .filter((file) => makes.length > 0 && /^(src\/)?(index|main)\.\w+$/.test(file));
  return [...new Set([...[...starts, ...applications].sort((a, b) => rank(b) - rank(a)), ...entries])];
}

async function inspect(host: Host, setup: InspectSetup): Promise<WorkerFacts[]> {
  const log = join(host.logFolder, `inspect-${randomUUID()}.log`);
  const { child, channel } = forkChild(new URL('../worker/inspect-main.js', import.meta.url), log, []);
  const rpc = createBirpc<InspectSide>({ refused() {} }, channel);
  const ended = once(child, 'exit').then(([code, signal]) => {
    throw new Error(`it ${howItEnded(code as number, signal as string)}:\n${logTail(log)}`);
  });
  return Promise.race([rpc.inspect(setup), ended]).finally(() => child.kill('SIGKILL'));
}

export interface FoundWorkers {
  files: string[];
  workers: WorkerFacts[];
  /** Made-up values for the variables that those files do not start without. */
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

/** The first file that gets as far as `Worker.create`, and further ones for as long as workflows or `needed` activities are missing. */
export async function findWorkers(
  host: Host,
  project: Project,
  setup: Omit<InspectSetup, 'workerFile'>,
  needed: string[],
): Promise<FoundWorkers> {
  const found: FoundWorkers = { files: [], workers: [], env: {}, problems: [] };
  async function start(file: string): Promise<WorkerFacts[]> {
    for (let round = 1; ; round++) {
      const env = { ...setup.env, ...found.env };
      try {
        return await inspect(host, { ...setup, env, workerFile: resolve(file) });
      } catch (error) {
        const more = valuesFor(explain(error), project, env);
        if (round === MOST_ROUNDS || Object.keys(more).length === 0) throw error;
        Object.assign(found.env, more);
      }
    }
  }

  for (const file of workerFiles(project)) {
    const missing = needed.filter(
      (name) => !found.workers.some(({ activities }) => activities.includes(name)),
    );
    const lacksWorkflows = !found.workers.some(({ hasWorkflows }) => hasWorkflows);
    if (found.problems.length === MOST_FAILED) break;
    if (!lacksWorkflows && (missing.length === 0 || !defines(project, file, missing))) continue;
    host.say(`Running ${file} as far as Worker.create`);
    try {
      const workers = await start(file);
      const adds = workers.some(
        ({ activities, hasWorkflows }) =>
          (lacksWorkflows && hasWorkflows) || missing.some((name) => activities.includes(name)),
      );
      if (adds || found.files.length === 0) {
        found.files.push(file);
        found.workers.push(...workers);
      }
    } catch (error) {
      found.problems.push(`${file} did not start a worker: ${explain(error)}`);
    }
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
