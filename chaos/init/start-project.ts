// Starts what a project's saga needs, for as long as init looks at it.
import { resolve } from 'node:path';
import { Connection } from '@temporalio/client';
import { explain } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { CleanUps } from '../run/clean-ups.js';
import { namedHosts } from '../run/destinations.js';
import { startEnvironment, type SuiteEnvironment } from '../run/environment.js';
import { setUpWorld } from '../run/set-up-world.js';
import type { RunServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import type { Project } from './project.js';
import type { Services } from './services.js';
import { findWorkers, type FoundWorkers } from './workers.js';

export interface Session {
  host: Host;
  servers: RunServers;
  cleanUps: CleanUps;
}

/** Starts a suite's services and its worker, and stops them once `work` is done. */
export async function withEnvironment<T>(
  { host, servers, cleanUps }: Session,
  suite: LoadedSuite,
  work: (environment: SuiteEnvironment) => Promise<T>,
): Promise<T> {
  const mark = cleanUps.mark();
  const connection = await Connection.connect({ address: servers.temporal.address });
  try {
    return await work(
      await startEnvironment(host, servers, suite, { connection, mostAlone: 1, realWaits: false }),
    );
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
  { host, servers, cleanUps }: Session,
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
      return {
        leftOut,
        ...(await findWorkers(
          host,
          project,
          { env, temporal: servers.temporal, hosts: namedHosts(services, env) },
          needed,
        )),
      };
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
