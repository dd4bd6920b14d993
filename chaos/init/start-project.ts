// Starts what a project's saga needs, for as long as init looks at it.
import { resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { inWords } from '../core/printable.js';
import { errorText } from '../reports/error-text.js';
import type { CleanUps } from '../run/clean-ups.js';
import { namedHosts } from '../run/destinations.js';
import { startEnvironment, type SuiteEnvironment } from '../run/environment.js';
import { ServiceNetwork } from '../run/service-network.js';
import { setUpWorld } from '../run/set-up-world.js';
import { startStandIns } from '../run/start-stand-ins.js';
import type { Confinement } from '../sandbox/sandbox.js';
import type { RunServers } from '../servers/servers.js';
import { Secrets } from '../store/secrets.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Servers } from '../suite/contexts.js';
import { activityResults } from './activities.js';
import { oneOrMore } from './database-set-up.js';
import type { KeptCode } from './earlier-suite.js';
import type { Sample } from './histories.js';
import type { Project } from './project.js';
import { filesIn } from './repository-files.js';
import { buildCommands, scriptCommand, startScripts } from './scripts.js';
import type { Services } from './services.js';
import { sourceOf } from './source-of.js';
import { findWorkers, type FoundWorkers } from './workers.js';

export interface Session {
  host: Host;
  servers: RunServers;
  cleanUps: CleanUps;
  /** The hosts whose stand-ins were called, each with the key that covered it. */
  called: Map<string, string>;
  /** From the histories that the user gave, or that the project has. */
  samples: Sample[];
  /** From the suite that is being written again. */
  kept?: KeptCode;
}

/** Starts a suite's services and its worker, and stops them once `work` is done. */
export async function withEnvironment<T>(
  { host, servers, cleanUps, called }: Session,
  suite: LoadedSuite,
  work: (environment: SuiteEnvironment) => Promise<T>,
): Promise<T> {
  const mark = cleanUps.mark();
  const connection = await Connection.connect({ address: servers.temporal.address });
  // A mistake that would end a run, such as a refused connection, still leaves init a suite to write.
  let mistake: UsageError | undefined;
  const fail = (error: unknown): void =>
    error instanceof UsageError ? void (mistake ??= error) : host.fail(error);
  try {
    const options = { connection, mostAlone: 1, realWaits: false, standIns: { called } };
    const result = await work(await startEnvironment({ ...host, fail }, servers, suite, options));
    if (mistake) throw mistake;
    return result;
  } catch (error) {
    throw mistake ?? error;
  } finally {
    await cleanUps.run(mark);
  }
}

/** Takes from `services` the part that an error is about, and returns its name. */
function dropFailed(services: Services, error: string): string | undefined {
  for (const key of ['migrations', 'seeds'] as const) {
    if (!error.startsWith(`${key}:`) || !services[key]) continue;
    const patterns = [services[key]].flat();
    const failed =
      patterns.find((each) => filesIn('.', each).some((file) => error.includes(file))) ?? patterns[0]!;
    services[key] = oneOrMore(patterns.filter((each) => each !== failed));
    return failed;
  }
  const [commands, servers] = [[services.prepare ?? []].flat(), [services.webServer ?? []].flat()];
  const failed = [...commands, ...servers.map(({ command }) => command)].find((each) =>
    error.includes(`\`${each}\``),
  );
  const without = <T>(all: T[]): T[] | undefined => (all.length > 0 ? all : undefined);
  if (!failed) return undefined;
  services.prepare = without(commands.filter((command) => command !== failed));
  services.webServer = without(servers.filter(({ command }) => command !== failed));
  return `\`${failed}\``;
}

/** The network for the project's start scripts. None if they cannot be confined, or the user has turned that off. */
async function scriptNetwork(
  { host, servers }: Session,
  hosts: string[],
  world: Servers,
): Promise<Confinement | undefined> {
  const network = new ServiceNetwork(servers);
  const commands = await Promise.all(startScripts().map(scriptCommand));
  await network.confine(host, commands).catch((error: unknown) => host.say(explain(error)));
  await network.open(hosts, world);
  return network.confinement;
}

export interface Inspected extends FoundWorkers {
  leftOut: string[];
  /** The commands that build what those workers run. */
  builds: string[];
}

/** Builds the project, starts the services, less any that fail, and runs the project's worker against them. */
export async function inspectWorkers(
  session: Session,
  project: Project,
  services: Services,
): Promise<Inspected> {
  const { host, servers, cleanUps, called } = session;
  const connection = await Connection.connect({ address: servers.temporal.address });
  const { dependencies, own } = await buildCommands();
  let unbuilt = [...dependencies, ...own];
  for (const leftOut: string[] = []; ;) {
    const mark = cleanUps.mark();
    const succeeded = (command: string): boolean => !leftOut.includes(`\`${command}\``);
    try {
      if (unbuilt.length > 0) host.say(`Building with ${inWords(unbuilt.map((each) => `\`${each}\``))}`);
      const definition = { ...services, prepare: [unbuilt, services.prepare ?? []].flat() };
      const suite = { definition, source: 'init', file: resolve('init') };
      const world = await setUpWorld(host, servers, connection, suite);
      const { routes: standIns } = await startStandIns(host, suite, world.env, { called });
      const hosts = namedHosts(services, world.env);
      const found = await findWorkers(host, project, {
        setup: { env: world.env, standIns, temporal: servers.temporal, hosts },
        needed: Object.keys(activityResults(project)),
        confinement: await scriptNetwork(session, hosts, world),
        isBuilt: own.some(succeeded),
      });
      const runsBuiltCode =
        found.files.some((file) => !project.texts.has(file) || sourceOf(file) !== file) ||
        found.workers.some(({ bundle }) => bundle);
      return {
        ...found,
        leftOut,
        builds: [...dependencies, ...(runsBuiltCode ? own : [])].filter(succeeded),
      };
    } catch (error) {
      const build = unbuilt.findIndex((each) => explain(error).includes(`\`${each}\``));
      const failed = build < 0 ? dropFailed(services, explain(error)) : `\`${unbuilt[build]}\``;
      if (!failed) throw error;
      // The migrations come before the builds, and the other commands after them.
      if (!explain(error).startsWith('migrations:')) unbuilt = build < 0 ? [] : unbuilt.slice(build + 1);
      host.say(errorText(new Secrets().mask(explain(error))));
      leftOut.push(failed);
    } finally {
      await cleanUps.run(mark);
    }
  }
}
