import { fileURLToPath } from 'node:url';
import { Connection, type Client } from '@temporalio/client';
import type { Host } from '../core/host.js';
import { suiteInput } from '../core/plan.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { resetTo } from '../engines/temporal/workflow-control.js';
import { startEnvironment } from '../run/environment.js';
import { startServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { watchResets } from './watch-resets.js';

const FAULTLESS = fileURLToPath(new URL('../engines/temporal/sandbox/faultless.js', import.meta.url));

/** A trial ends its parked saga. A reset to its last step parks it again. */
async function revive(client: Client, workflowId: string): Promise<void> {
  const workflow = client.workflow.getHandle(workflowId);
  const { events } = await workflow.fetchHistory();
  const task = events!.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const reason = 'saga-chaos ui: parked, as its trial left it';
  await resetTo(client, await workflow.describe(), task!.eventId, reason);
}

function withoutFaultLabels(suite: LoadedSuite): LoadedSuite {
  const { worker } = suite.definition;
  const workflowModules = [...(worker?.interceptors?.workflowModules ?? []), FAULTLESS];
  const interceptors = { ...worker?.interceptors, workflowModules };
  return { ...suite, definition: { ...suite.definition, worker: { ...worker, interceptors } } };
}

/** Starts the suite's services, empty, and a worker with no faults for all of its trials' task queues. */
export async function goLive(
  host: Host,
  address: string,
  suite: LoadedSuite,
  report: Report,
  trial: Trial,
  unconfined?: boolean,
): Promise<void> {
  const { namespace, workflowId, plan } = trial;
  const servers = await startServers(
    host,
    { temporal: address, namespace, unconfined },
    suite.definition.postgres ?? false,
  );
  const alike = [...report.trials, ...report.skipped].filter(
    (each) => each.suite === trial.suite && each.namespace === namespace,
  );
  const environment = await startEnvironment(host, servers, withoutFaultLabels(suite), {
    connection: await Connection.connect({ address }),
    moreQueues: [...new Set(alike.map(({ taskQueue }) => taskQueue))],
    mostAlone: 1,
    realWaits: true,
  });
  // Making the input may also set up the trial's data.
  if (suite.inputs[suiteInput(plan)]) await environment.suite.args(suiteInput(plan), workflowId);
  watchResets(host, environment.suite.world.client);
  if (trial.parked) await revive(environment.suite.world.client, trial.parked);
}
