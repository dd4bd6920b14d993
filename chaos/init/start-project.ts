// Starts what a project's saga needs, for as long as init looks at it.
import { resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain, UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { CleanUps } from '../run/clean-ups.js';
import { namedHosts } from '../run/destinations.js';
import { startEnvironment, type SuiteEnvironment } from '../run/environment.js';
import { setUpWorld } from '../run/set-up-world.js';
import { startStandIns } from '../run/start-stand-ins.js';
import type { RunServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Project } from './project.js';
import type { Services } from './services.js';
import { findWorkers, type FoundWorkers } from './workers.js';

export interface Session {
  host: Host;
  servers: RunServers;
  cleanUps: CleanUps;
  /** The hosts whose stand-ins were called, each with the key that covered it. */
  called: Map<string, string>;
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
  if (error.startsWith('migrations:') && services.migrations) {
    const patterns = [services.migrations].flat();
    services.migrations = patterns.length > 1 ? patterns[0] : undefined;
    return patterns.at(-1);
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

/** Starts the services, less any that fail, and runs the project's worker against them. */
export async function inspectWorkers(
  { host, servers, cleanUps, called }: Session,
  project: Project,
  services: Services,
  needed: string[],
): Promise<FoundWorkers & { leftOut: string[] }> {
  const connection = await Connection.connect({ address: servers.temporal.address });
  const suite = { definition: services, source: 'init', file: resolve('init') };
  for (const leftOut: string[] = []; ;) {
    const mark = cleanUps.mark();
    try {
      const { env } = await setUpWorld(host, servers, connection, suite);
      const { routes: standIns } = await startStandIns(host, suite, env, { called });
      const setup = { env, standIns, temporal: servers.temporal, hosts: namedHosts(services, env) };
      return { leftOut, ...(await findWorkers(host, project, setup, needed)) };
    } catch (error) {
      const failed = dropFailed(services, explain(error));
      if (!failed) throw error;
      host.say(explain(error));
      leftOut.push(failed);
    } finally {
      await cleanUps.run(mark);
    }
  }
}
