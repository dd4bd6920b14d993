// A worker process: the suite's own workflows and activities, with every attempt and call reported.
import { subscribe } from 'node:diagnostics_channel';
import type { PayloadConverter } from '@temporalio/common';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { WorkflowInfo } from '@temporalio/workflow';
import { createBirpc } from 'birpc';
import { cpuMs } from '../core/cpu-time.js';
import { explain } from '../core/errors.js';
import { TRIAL_KEY, type RunChange, type TrialMemo } from '../core/trial-memo.js';
import { addressOf } from '../network/address.js';
import { importSuite } from '../suite/import-suite.js';
import { activityInterceptor } from './activity-interceptor.js';
import { abandonedTrials, currentAttempt, type Harness } from './attempt.js';
import { batched, joinHarness } from './fork-child.js';
import { limitHeapGrowth } from './heap.js';
import { copiesOf } from './hooks/copies-of.js';
import { watchCredentials } from './hooks/credentials.js';
import { hookFiles } from './hooks/files.js';
import { callStarter } from './hooks/http-call.js';
import { hookHttp2 } from './hooks/http2.js';
import { relayNativeClients } from './hooks/native-clients.js';
import { PgSessions } from './hooks/pg-sessions.js';
import { hookPg } from './hooks/pg.js';
import { Sockets } from './hooks/sockets.js';
import { hookHttpClients } from './hooks/http-clients.js';
import { hookTimers, skipWait } from './hooks/timers.js';
import { hookWire } from './hooks/wire.js';
import { projectWorkers } from './project-worker.js';
import type { HarnessSide, WorkerSetup, WorkerSide } from './rpc.js';
import { addTask, connectToSimulator, usedTemporal } from './simulated-core.js';

async function start(setup: WorkerSetup): Promise<string[]> {
  const { suiteFile, temporal, context, simulatedAs } = setup;
  limitHeapGrowth();
  // Before the suite is imported, since its modules may connect as they load.
  sockets = new Sockets(harness, setup);
  sockets.leaveDirect(addressOf(temporal.address));
  await relayNativeClients(setup, sockets);
  Object.assign(process.env, setup.env);
  hookHttp2(harness, hookWire(harness, sockets), simulatedAs ? () => usedTemporal(harness) : undefined);
  watchCredentials((value) => void harness.secret.asEvent(value));
  hookHttpClients(suiteFile, sockets, setup.standIns, callStarter(harness, sockets));
  hookFiles();
  if (simulatedAs) hookTimers();
  for (const copy of copiesOf<Parameters<typeof hookPg>[0]>('pg', suiteFile))
    hookPg(copy, sessions, sockets, harness);

  // Writing out each failure that a fault causes would take a large share of a simulated trial.
  Runtime.install({ logger: new DefaultLogger(simulatedAs ? 'ERROR' : 'WARN'), shutdownSignals: [] });
  const suite = await importSuite(suiteFile);
  const create = Worker.create.bind(Worker);
  const own = await projectWorkers(setup, (types) => harness.searchAttributes(types));
  const given =
    typeof suite.activities === 'function'
      ? await suite.activities({ ...context, temporal })
      : suite.activities;
  await harness.environment({ ...process.env });
  const stubs = Object.entries(suite.stubs ?? {}).map(([name, result]) => ({ [name]: () => result }));
  const activities = Object.fromEntries(
    [...own.map((each) => each.activities), given, ...stubs]
      .flatMap((each) => Object.entries(each ?? {}))
      .filter(([, value]) => typeof value === 'function'),
  );
  // The converter has to be the suite's, which the harness's client has too.
  const withWorkflows = own.find((each) => each.workflowsPath ?? each.workflowBundle);
  const { sinks, interceptors, plugins } = { ...withWorkflows, ...suite.worker };
  const { buildId, useVersioning, workerDeploymentOptions } = withWorkflows ?? {};
  const searchAttributes = {
    fn: (_: unknown, types: Record<string, string>) => harness.searchAttributes(types),
  };
  const runChanged = {
    fn({ memo, workflowId, workflowType }: WorkflowInfo, change: RunChange): void {
      const trial = (memo?.[TRIAL_KEY] as TrialMemo | undefined)?.trial;
      void harness.runChanged.asEvent({ trial, workflowId, workflowType }, change);
    },
  };
  let names: string[] = [];

  const connection = await NativeConnection.connect({ address: temporal.address, ...temporal.security });
  for (const taskQueue of [setup.taskQueue, ...(setup.moreQueues ?? [])]) {
    const converter = (): PayloadConverter => worker.options.loadedDataConverter.payloadConverter;
    const worker: Worker = await create({
      connection,
      namespace: temporal.namespace,
      taskQueue,
      workflowBundle: { codePath: setup.bundleFile },
      activities,
      dataConverter: suite.worker?.dataConverter,
      sinks: { ...sinks, [TRIAL_KEY]: { searchAttributes, runChanged } },
      plugins: plugins as WorkerOptions['plugins'],
      interceptors: {
        ...interceptors,
        workflowModules: undefined,
        activity: [
          activityInterceptor(harness, sessions, sockets, converter),
          ...(interceptors?.activity ?? []),
        ],
      },
      maxConcurrentActivityTaskExecutions: 1000,
      maxConcurrentLocalActivityExecutions: 1000,
      maxCachedWorkflows: 200,
      // A killed worker's workflows would otherwise wait 10 s for it.
      stickyQueueScheduleToStartTimeout: setup.alone ? '1s' : '10s',
      debugMode: simulatedAs !== undefined,
      ...(setup.versioned && { buildId, useVersioning, workerDeploymentOptions }),
    });
    if (simulatedAs) connectToSimulator(worker, simulatedAs, harness);
    // A plugin may have added some.
    names = [...worker.options.activities.keys()];
    worker.run().catch((error: unknown) => {
      console.error(error);
      process.exit(1);
    });
  }
  return names;
}

const harness: Harness = createBirpc<HarnessSide, WorkerSide>(
  {
    start,
    heldResources: (trial, reclaim) => sessions.heldResources(trial, reclaim),
    task: addTask,
    skipWait,
    abandon(trial) {
      abandonedTrials.add(trial);
      sessions.hangUp(trial);
    },
    traffic: () => sockets.traffic(),
    health: () => [...breakers.values()],
    cpuMs,
  },
  batched(joinHarness()),
);
const sessions = new PgSessions(harness);
let sockets: Sockets;

const breakers = new Map<string, string>();
subscribe('saga-chaos:breaker', (change) => {
  const { name, state } = change as { name: string; state: string };
  if (state === 'closed') breakers.delete(name);
  else breakers.set(name, state);
});

process.on('uncaughtException', (error) => {
  console.error(error);
  // With a listener of the suite's own, a real worker would live too.
  if (process.listenerCount('uncaughtException') > 1) return;
  void harness.crashed.asEvent(currentAttempt.getStore()?.ref, `an uncaught exception: ${explain(error)}`);
});
