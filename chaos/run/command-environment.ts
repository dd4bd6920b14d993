import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../core/errors.js';
import type { Host } from '../core/host.js';
import { unique } from '../core/unique.js';
import { commandEngine, commandSagas } from '../engines/command/command-engine.js';
import { CommandPool } from '../engines/command/command-pool.js';
import { CommandWorker, type CommandOptions } from '../engines/command/command-worker.js';
import type { Refusals } from '../engines/command/dependencies/refusals.js';
import { mayHaveUnlisted, projectSources } from '../engines/command/project-sources.js';
import { activityNames } from '../engines/command/registered-names.js';
import { ServiceProxy } from '../engines/command/service-proxy.js';
import type { TemporalProxy } from '../engines/command/temporal-proxy.js';
import { toServer } from '../engines/command/uplink.js';
import { invariantsFor } from '../invariants/invariants.js';
import { createAuthority } from '../sandbox/authority.js';
import { attributeRegistrar } from '../servers/search-attributes.js';
import type { RunServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { RunningSuite } from '../suite/running-suite.js';
import type { Servers } from '../suite/contexts.js';
import { EventPath } from '../trial/events/event-path.js';
import { ObservedTimings } from '../trial/observed-timings.js';
import { MessageRouter } from '../trial/timing/message-router.js';
import { refusedNote, UNCONFINED, unreached, UNSEEN } from './command-limits.js';
import { commandVariables } from './command-variables.js';
import { namedHosts, usualPorts, workerDestinations } from './destinations.js';
import { ServiceNetwork } from './service-network.js';
import { expand, setUpWorld } from './set-up-world.js';
import { startStandIns } from './start-stand-ins.js';
import { freshDataFor } from './stores/fresh-data-for.js';
import { SuiteStores } from './stores/suite-stores.js';
import type { EnvironmentOptions, SuiteEnvironment } from './suite-environment.js';

/** An application may start its workers one after another, so it is asked again after each of these waits. */
const WAITS_MS = [200, 1000, 3000, 8000];

/** A misspelt compensation would never be seen to run, and the saga would get the blame. */
async function requireActivities(
  suite: RunningSuite,
  proxy: TemporalProxy,
  folder: string,
): Promise<string[] | undefined> {
  for (const ms of WAITS_MS) {
    await sleep(ms);
    const names = await activityNames(proxy);
    // A worker that never polls for activities may have only local ones.
    if (!names && proxy.polled.activity.size === 0) continue;
    if (!names) return undefined;
    try {
      suite.requireActivities(names);
      return names;
    } catch (error) {
      if (mayHaveUnlisted(folder, proxy.sdk)) return undefined;
      if (ms === WAITS_MS.at(-1)) throw error;
    }
  }
}

/** For a suite that gives its worker's command. */
export async function startCommandEnvironment(
  host: Host,
  servers: RunServers,
  suite: LoadedSuite,
  {
    connection,
    mostAlone,
    realWaits,
    experiment,
    moreQueues = [],
    standIns: standInOptions,
  }: EnvironmentOptions,
): Promise<SuiteEnvironment> {
  const { definition, source, file } = suite;
  const { network, temporal } = servers;
  const { fail } = host;
  const command = {
    ...definition.workerCommand!,
    cwd: resolve(dirname(file), definition.workerCommand!.cwd ?? '.'),
  };
  if (!statSync(command.cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${source}: workerCommand.cwd: there is no folder ${command.cwd}`);
  const confinement = await servers.confine(host, command.command);
  const authority =
    confinement && createAuthority(confinement.folder, { ...process.env, ...definition.env, ...command.env });

  const notes = new Set(confinement ? [UNSEEN] : [UNSEEN, UNCONFINED]);
  const note = (text: string): void => void notes.add(text);
  const messageRouter = new MessageRouter();
  const stores = new SuiteStores(host, definition, true);
  const routed = messageRouter.wrap(connection);
  const serviceProxy = new ServiceProxy(routed, temporal.namespace);
  const address = await serviceProxy.listen(host);
  const services = new ServiceNetwork({ ...servers, temporal: { ...temporal, address } });
  const world = await setUpWorld(host, servers, routed, suite, stores, services);
  const hosts = namedHosts(definition, [world.env, world.config], world);
  if (world.databaseUrl) hosts.push(new URL(world.databaseUrl).host);
  const standIns = await startStandIns(host, suite, world.env, standInOptions);
  const path =
    definition.eventPath &&
    new EventPath({
      ...{ host, network, suite, world, standIns: standIns.routes },
      hosts: [...hosts, new URL(network.url).host],
      refused: (name) => note(refusedNote(name)),
    });
  await path?.start();
  host.secrets?.addSettings(command.env ?? {});

  const timings = new ObservedTimings();
  const confined = confinement && { confinement, authority: await authority! };
  const optionsFor = (own: Servers): Pick<CommandOptions, 'confined' | 'environment'> => ({
    confined: confined && { ...confined, destinations: workerDestinations(hosts, usualPorts(own)) },
    environment: commandVariables(definition, own.env),
  });
  const options = {
    ...optionsFor(world),
    ...{ host, network, command, note },
    workflow: () => definition.workflow,
    transport: toServer(connection),
    namespace: temporal.namespace,
    hosts,
    standIns: standIns.routes,
    refusals: [] as Refusals[],
    proxies: world.proxies ?? {},
    searchAttributes: attributeRegistrar(connection, temporal),
    reached: new Map<string, boolean>(),
    knownCalls: new Map<string, Set<string>>(),
    anonymous: () => void (timings.sharesConnections = true),
  };
  const [first, ...prefixes] = moreQueues.map((queue) => queue.slice(0, -command.taskQueue.length));
  // An experiment's sagas are meant to meet.
  const data = experiment === undefined ? freshDataFor(definition, stores, world) : undefined;
  // On a server of the run's own, whatever the suite starts on the worker's queues finds a worker there.
  const pool = new CommandPool(
    options,
    mostAlone,
    first ?? (temporal.own ? '' : undefined),
    data && { data, optionsFor },
  );
  const [proxy] = await Promise.all([
    pool.first.start(),
    path?.startRelays(),
    ...prefixes.map((prefix) => new CommandPool(options, 1, prefix).first.start()),
  ]);
  const running = new RunningSuite(suite, world);
  const activities = await requireActivities(running, proxy, command.cwd);
  await stores.seedRest();
  await serviceProxy.serveWith(options, proxy.polled.workflow);
  await services.refresh();
  if (!activities)
    note("The worker did not list all of its activities, so the suite's names for them were not checked.");

  const startPair: SuiteEnvironment['startPair'] = ({ definition: earlier }, both, tasks) => {
    if (!confined)
      throw new UsageError(
        "a worker's command is shown that code in its sandbox, which --unconfined turns off",
      );
    const name = `saga-chaos-${randomBytes(4).toString('hex')}-deploy`;
    const own = {
      command: { ...earlier.workerCommand!, cwd: resolve(dirname(file), earlier.workerCommand!.cwd ?? '.') },
      environment: commandVariables(earlier, { ...expand(earlier.env ?? {}, world.env), ...world.env }),
    };
    const old = new CommandWorker(
      { ...options, ...own, transport: tasks.transport('old') },
      `${name}-old`,
      `${name}/`,
      false,
    );
    const current = new CommandWorker(
      { ...options, transport: tasks.transport('new') },
      name,
      `${name}/`,
      false,
    );
    const saga = commandSagas(
      serviceProxy,
      { suite: both, server: temporal, realWaits, deploys: true, fail },
      old,
    );
    return Promise.resolve({
      old,
      current,
      saga: (id, observer) => saga(id, current, observer),
      lend: (alone) => void (old.alone = current.alone = alone),
    });
  };

  return {
    startPair,
    ...{
      network,
      path,
      stores: stores.watch,
      data,
      standIns,
      messageRouter,
      temporal,
      realWaits,
      timings,
      fail,
      secrets: host.secrets,
    },
    notes: {
      *[Symbol.iterator]() {
        const refused = unique(options.refusals.flatMap(({ all }) => all));
        yield* [...notes, ...refused.map(refusedNote), ...unreached(options.reached)];
      },
    },
    activities: activities ?? [],
    command: { proxy, listening: () => pool.first.listening },
    refusedToServices: (since) => services.refused(since),
    suite: running,
    workflowSources: () => projectSources(command.cwd, definition.workflow, proxy.sdk),
    invariants: invariantsFor(definition),
    engine: commandEngine(host, pool, serviceProxy, { suite: running, server: temporal, realWaits, fail }),
    baselines: new Map(),
  };
}
