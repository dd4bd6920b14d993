// Finds where a project's activities come from.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { createBirpc } from 'birpc';
import { explain } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { parseJson } from '../core/parse-json.js';
import { logTail } from '../servers/log-tail.js';
import { forkChild, howItEnded } from '../worker/fork-child.js';
import type { InspectSetup, InspectSide, WorkerFacts } from '../worker/inspect-main.js';
import type { Project } from './project.js';
import { pathCode } from './suite-text.js';

const MOST_TRIED = 3;

/** The files that may start a worker, the likeliest first. */
function workerFiles(project: Project): string[] {
  const scripts = Object.values(
    (parseJson(project.texts.get('package.json') ?? '') as { scripts?: object } | undefined)?.scripts ?? {},
  ).join(' ');
  const makes = project.filesWith(/^(?!\s*(\*|\/\/)).*\b(Worker\.create\(|workflowsPath\b)/m);
  const applications = makes.length > 0 ? project.filesWith(/NestFactory\.create/) : [];
  // A provider or a module starts nothing by itself.
  const starts = makes.filter((file) => !/@(Injectable|Module)\(/.test(project.texts.get(file)!));
  const rank = (file: string): number =>
    2 * Number(/worker/i.test(file)) + Number(scripts.includes(file.replace(/^src\/|\.\w+$/g, '')));
  const entries = project
    .filesWith(/./)
    .filter((file) => makes.length > 0 && /^(src\/)?(index|main)\.\w+$/.test(file));
  return [...new Set([...[...starts, ...applications].sort((a, b) => rank(b) - rank(a)), ...entries])].slice(
    0,
    MOST_TRIED,
  );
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

/** The first file that gets as far as `Worker.create`, with what it gives that. `problems` are those of the others. */
export async function findWorker(
  host: Host,
  project: Project,
  setup: Omit<InspectSetup, 'workerFile'>,
): Promise<{ file?: string; workers: WorkerFacts[]; problems: string[] }> {
  const problems: string[] = [];
  for (const file of workerFiles(project)) {
    host.say(`Running ${file} as far as Worker.create`);
    try {
      return { file, problems, workers: await inspect(host, { ...setup, workerFile: resolve(file) }) };
    } catch (error) {
      problems.push(`${file} did not start a worker: ${explain(error)}`);
    }
  }
  return { workers: [], problems };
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
