import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { Router } from '../engines/simulated/router.js';
import { Dispatchers, simulatedEngine } from '../engines/simulated/simulated-engine.js';
import { adaptBundle, bundleSuite } from '../engines/temporal/bundle.js';
import { Replayer } from '../engines/temporal/replayer.js';
import { temporalEngine } from '../engines/temporal/temporal-engine.js';
import { WorkerPool } from '../engines/temporal/worker-pool.js';
import { WorkflowSources } from '../engines/temporal/workflow-sources.js';
import { invariantsFor } from '../invariants/invariants.js';
import { attributeRegistrar } from '../servers/search-attributes.js';
import type { RunServers } from '../servers/servers.js';
import type { StandIns } from '../stand-ins/stand-ins.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { RunningSuite } from '../suite/running-suite.js';
import type { Servers, World } from '../suite/suite.js';
import { EventPath } from '../trial/events/event-path.js';
import { ObservedTimings } from '../trial/observed-timings.js';
import { inspect } from '../worker/inspect.js';
import { startCommandEnvironment } from './command-environment.js';
import { refusedNote } from './command-limits.js';
import { namedHosts, ownHosts } from './destinations.js';
import { MessageRouter } from '../trial/timing/message-router.js';
import { ServiceNetwork } from './service-network.js';
import { setUpWorld } from './set-up-world.js';
import { startStandIns } from './start-stand-ins.js';
import { freshDataFor } from './stores/fresh-data-for.js';
import { SuiteStores } from './stores/suite-stores.js';
import type { EnvironmentOptions, SuiteEnvironment } from './suite-environment.js';

export type { SuiteEnvironment };

interface Services {
  world: Servers & World;
  standIns: StandIns;
  path?: EventPath;
  eventsUrl: string;
}

export async function startEnvironment(
  host: Host,
  servers: RunServers,
  suite: LoadedSuite,
  options: EnvironmentOptions,
): Promise<SuiteEnvironment> {
  const { connection, mostAlone, realWaits, simulated, experiment, moreQueues } = options;
  const { definition, source, workflowsPath } = suite;
  if (workflowsPath === undefined) return startCommandEnvironment(host, servers, suite, options);
  const { network, temporal } = servers;
  const hosts = [temporal.address, new URL(network.url).host];
  const notes = new Set<string>();
  const refused = (name: string): void => void notes.add(refusedNote(name));
  const router = simulated ? new Router() : undefined;
  const messageRouter = new MessageRouter();
  const stores = new SuiteStores(host, definition, true);
  const services = new ServiceNetwork(servers);

  async function startServices(): Promise<Services> {
    const world = await setUpWorld(
      host,
      servers,
      messageRouter.wrap(router?.wrap(connection) ?? connection),
      suite,
      stores,
      services,
    );
    hosts.push(...namedHosts(definition, [world.env, world.config], world));
    if (world.databaseUrl) hosts.push(new URL(world.databaseUrl).host);
    const standIns = await startStandIns(host, suite, world.env, options.standIns);
    // A process with mounts of its own cannot see who listens where.
    const nameOwn = (): unknown => definition.sqlite && hosts.push(...ownHosts());
    nameOwn();
    const path =
      definition.eventPath &&
      new EventPath({ host, network, suite, world, hosts, standIns: standIns.routes, refused });
    const eventsUrl = (await path?.start()) ?? '';
    if (path) nameOwn();
    return { world, standIns, path, eventsUrl };
  }

  const [{ workerFiles }, { workerArgs }] = [suite, definition];
  const started = startServices();
  const waits = realWaits ? 'real-waits' : 'short-waits';
  /** The worker's file may need its services before it comes to `Worker.create`. */
  async function workersBundle({ world: { env }, standIns: { routes } }: Services): Promise<string> {
    const workers = await inspect(host, { workerFiles, workerArgs, temporal, env, hosts, standIns: routes });
    const bundles = workers.flatMap(({ bundle }) => bundle ?? []);
    if (!bundles[0]) throw new Error('bundleFromWorker: the worker is given no workflowBundle');
    return adaptBundle(bundles.find((each) => each.includes(definition.workflow)) ?? bundles[0], waits);
  }
  const bundling = definition.bundleFromWorker
    ? started.then(workersBundle)
    : // A `prepare` command may build what the workflows import.
      Promise.resolve(definition.prepare && started).then(() =>
        bundleSuite({ ...suite, workflowsPath }, waits),
      );
  // The services come first, since a clean-up must not begin while they are still starting.
  bundling.catch(() => {});
  const { world, standIns, path, eventsUrl } = await started;
  const code = await bundling.catch((cause: unknown) => {
    throw new UsageError(`${source}: the workflows do not bundle`, { cause });
  });
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-bundle-'));
  host.onClose(() => rm(folder, { recursive: true }));
  const bundleFile = join(folder, 'workflows.js');
  await writeFile(bundleFile, code);

  const { databaseUrl, mysqlUrl, redisUrl, config, env, proxies = {} } = world;
  const setup = {
    suiteFile: suite.file,
    workerFiles,
    workerArgs,
    bundleFile,
    temporal,
    env,
    proxies,
    hosts,
    standIns: standIns.routes,
    moreQueues,
    context: { databaseUrl, mysqlUrl, redisUrl, eventsUrl, config, experiment },
    taskQueue: `saga-chaos-${randomBytes(4).toString('hex')}`,
  };
  const listener = {
    refused,
    unfaulted: (address: string) =>
      void notes.add(
        `Connections to ${address} got no network fault, as their protocol is not known. Add that address to proxies.`,
      ),
    searchAttributes: attributeRegistrar(connection, temporal),
  };
  // An experiment's sagas are meant to meet.
  const data = experiment === undefined ? freshDataFor(definition, stores, world) : undefined;
  const pooled = { host, network, mostAlone, data };
  const workers = new WorkerPool(pooled, setup, listener);
  const { taskQueue } = workers.shared;
  const dispatchers = new Dispatchers();
  const simulatedSetup = { ...setup, taskQueue: `${setup.taskQueue}-simulated`, simulatedAs: taskQueue };
  const pool = router && new WorkerPool(pooled, simulatedSetup, listener, dispatchers.listener);
  const starting = Promise.all([workers.shared.start(), path?.startRelays()]);
  const replayer = new Replayer(code, definition.worker);
  host.onClose(() => replayer.close());
  const running = new RunningSuite(suite, world);
  const [activities] = await starting;
  running.requireActivities(activities);
  await services.refresh();
  // Only now, as a worker may set up tables when it starts. Its first trial hears of any failure.
  pool?.shared.start().catch(() => {});

  const { fail } = host;
  return {
    ...{ network, path, data, standIns, messageRouter, temporal, realWaits, notes, activities, fail },
    stores: stores.watch,
    secrets: host.secrets,
    refusedToServices: (since) => services.refused(since),
    suite: running,
    workflowSources: () => new WorkflowSources(code, definition.workflow),
    invariants: invariantsFor(definition),
    engine: temporalEngine(host, workers, { suite: running, server: temporal, replayer, realWaits, fail }),
    simulator:
      router &&
      simulatedEngine(pool!, taskQueue, { suite: running, router, dispatcherOf: dispatchers.of, fail }),
    baselines: new Map(),
    timings: new ObservedTimings(),
  };
}
