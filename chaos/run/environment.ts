import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import type { Baseline } from '../core/journal.js';
import { nearest } from '../core/nearest.js';
import { bundleSuite } from '../engines/temporal/bundle.js';
import { Replayer } from '../engines/temporal/replayer.js';
import { Workers } from '../engines/temporal/worker-pool.js';
import type { Network } from '../network/network.js';
import type { RunServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import type { Servers, World } from '../suite/suite.js';
import { EventPath } from '../trial/events/event-path.js';
import { ObservedTimings } from '../trial/observed-timings.js';
import { setUpWorld } from './set-up-world.js';

/** Everything that a suite's trials need, up and running. */
export interface Stage {
  suite: LoadedSuite;
  world: Servers & World;
  client: Client;
  temporal: RunServers['temporal'];
  network: Network;
  workers: Workers;
  path?: EventPath;
  refusedHosts: Set<string>;
  replayer: Replayer;
  /** By input. */
  baselines: Map<string, Baseline>;
  timings: ObservedTimings;
  realWaits: boolean;
  fail: (error: unknown) => void;
}

export interface StageOptions {
  connection: Client['connection'];
  /** How many workers may run a trial of their own at once. */
  mostAlone: number;
  realWaits: boolean;
  experiment?: string;
  /** Further task queues for the shared worker. */
  moreQueues?: string[];
}

function checkNames({ source, definition }: LoadedSuite, activities: string[]): void {
  const named = { steps: Object.entries(definition.steps).flat(), reads: definition.reads ?? [] };
  for (const [key, names] of Object.entries(named)) {
    // Temporal gives `default` every activity that has no function of its own.
    const name = names.find(
      (name) => name !== null && !activities.includes(name) && !activities.includes('default'),
    );
    if (name)
      throw new UsageError(`${source}: ${key}: there is no activity "${name}".${nearest(name, activities)}`);
  }
}

export async function setStage(
  host: Host,
  servers: RunServers,
  suite: LoadedSuite,
  { connection, mostAlone, realWaits, experiment, moreQueues }: StageOptions,
): Promise<Stage> {
  const { definition, source } = suite;
  const { network, temporal } = servers;
  const hosts = [...(definition.hosts ?? []), temporal.address, new URL(network.url).host];
  const refusedHosts = new Set<string>();

  async function startServices(): Promise<Pick<Stage, 'world' | 'path'> & { eventsUrl: string }> {
    const world = await setUpWorld(host, servers, connection, suite);
    if (world.databaseUrl) hosts.push(new URL(world.databaseUrl).host);
    const path = definition.eventPath && new EventPath({ host, network, suite, world, hosts, refusedHosts });
    return { world, path, eventsUrl: (await path?.start()) ?? '' };
  }

  const [{ world, path, eventsUrl }, code] = await Promise.all([
    startServices(),
    bundleSuite(suite, realWaits ? 'real-waits' : 'short-waits').catch((cause: unknown) => {
      throw new UsageError(`${source}: the workflows do not bundle`, { cause });
    }),
  ]);
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-bundle-'));
  host.onClose(() => rm(folder, { recursive: true }));
  const bundleFile = join(folder, 'workflows.js');
  await writeFile(bundleFile, code);

  const { client, databaseUrl, redisUrl, config, env, proxies = {} } = world;
  const setup = {
    suiteFile: suite.file,
    bundleFile,
    temporal,
    env,
    proxies,
    hosts,
    moreQueues,
    context: { databaseUrl, redisUrl, eventsUrl, config, experiment },
    taskQueue: `saga-chaos-${randomBytes(4).toString('hex')}`,
  };
  const workers = new Workers(host, network, setup, mostAlone, refusedHosts);
  const starting = Promise.all([workers.shared.start(), path?.startRelays()]);
  const replayer = new Replayer(code, definition.worker);
  host.onClose(() => replayer.close());
  checkNames(suite, (await starting)[0]);

  const learnt = { baselines: new Map(), timings: new ObservedTimings(), refusedHosts };
  return {
    suite,
    world,
    client,
    temporal,
    network,
    workers,
    path,
    replayer,
    realWaits,
    fail: host.fail,
    ...learnt,
  };
}
