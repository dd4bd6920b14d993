import { randomBytes } from 'node:crypto';
import type { Host } from '../core/host.js';
import { serveTemporal } from '../engines/command/grpc-server.js';
import type { Side } from '../engines/deploy/task-switch.js';
import { ServiceProxy } from '../engines/command/service-proxy.js';
import { Router } from '../engines/simulated/router.js';
import { Dispatchers, simulatedEngine } from '../engines/simulated/simulated-engine.js';
import { Replayer } from '../engines/temporal/replayer.js';
import { temporalEngine } from '../engines/temporal/temporal-engine.js';
import { WorkerPool } from '../engines/temporal/worker-pool.js';
import { WorkflowSources } from '../engines/temporal/workflow-sources.js';
import { invariantsFor } from '../invariants/invariants.js';
import { attributeRegistrar } from '../servers/search-attributes.js';
import type { RunServers } from '../servers/servers.js';
import type { StandIns } from '../stand-ins/stand-ins.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { hasFiles } from '../suite/suite-schema.js';
import { RunningSuite } from '../suite/running-suite.js';
import type { World } from '../suite/suite.js';
import type { Servers } from '../suite/contexts.js';
import { EventPath } from '../trial/events/event-path.js';
import { ObservedTimings } from '../trial/observed-timings.js';
import type { WorkerSetup } from '../worker/rpc.js';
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
import { workerCode } from './worker-code.js';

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
  const { definition } = suite;
  if (suite.workflowsPath === undefined) return startCommandEnvironment(host, servers, suite, options);
  const { network, temporal } = servers;
  const hosts = [temporal.address, new URL(network.url).host];
  const notes = new Set<string>();
  const refused = (name: string): void => void notes.add(refusedNote(name));
  const router = simulated ? new Router() : undefined;
  const messageRouter = new MessageRouter();
  const stores = new SuiteStores(host, definition, true);
  const routed = messageRouter.wrap(router?.wrap(connection) ?? connection);
  // A web server's messages take the same way as the suite's own.
  const address = definition.webServer
    ? await new ServiceProxy(routed, temporal.namespace).listen(host)
    : temporal.address;
  const services = new ServiceNetwork({ ...servers, temporal: { ...temporal, address } });

  async function startServices(): Promise<Services> {
    const world = await setUpWorld(host, servers, routed, suite, stores, services);
    hosts.push(...namedHosts(definition, [world.env, world.config], world));
    if (world.databaseUrl) hosts.push(new URL(world.databaseUrl).host);
    const standIns = await startStandIns(host, suite, world.env, options.standIns);
    // A process with mounts of its own cannot see who listens where.
    const nameOwn = (): unknown => hasFiles(definition) && hosts.push(...ownHosts());
    nameOwn();
    const path =
      definition.eventPath &&
      new EventPath({ host, network, suite, world, hosts, standIns: standIns.routes, refused });
    const eventsUrl = (await path?.start()) ?? '';
    if (path) nameOwn();
    return { world, standIns, path, eventsUrl };
  }

  const started = startServices();
  const bundling = workerCode(host, suite, { realWaits }, { temporal, hosts, started });
  // The services come first, since a clean-up must not begin while they are still starting.
  bundling.catch(() => {});
  const { world, standIns, path, eventsUrl } = await started;
  const { code, files } = await bundling;

  const { databaseUrl, mysqlUrl, redisUrl, config, env, proxies = {} } = world;
  const setup = {
    ...files,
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
  await stores.seedRest();
  await services.refresh();
  // Only now, as a worker may set up tables when it starts. Its first trial hears of any failure.
  pool?.shared.start().catch(() => {});

  const { fail } = host;
  const startPair: SuiteEnvironment['startPair'] = async (earlier, both, tasks) => {
    async function poolOf(side: Side, own: Partial<WorkerSetup>): Promise<WorkerPool> {
      const server = await serveTemporal(0, tasks.transport(side), fail);
      host.onClose(() => server.close());
      const address = `127.0.0.1:${server.port}`;
      const through = { temporal: { ...temporal, address, security: undefined }, hosts: [...hosts, address] };
      const queues = { taskQueue: `${setup.taskQueue}-deploy`, moreQueues: [] };
      return new WorkerPool(pooled, { ...setup, ...own, ...through, ...queues }, listener);
    }
    const { files } = await workerCode(
      host,
      earlier,
      { realWaits, versioned: true },
      { temporal, hosts, started },
    );
    const [old, current] = [await poolOf('old', { ...files, versioned: true }), await poolOf('new', {})];
    const engine = temporalEngine(
      host,
      current,
      { suite: both, server: temporal, realWaits, deploys: true, fail },
      old,
    );
    return {
      old: old.shared,
      current: current.shared,
      saga: (id, observer) => engine.saga(id, current.shared, observer),
    };
  };
  return {
    startPair,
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
