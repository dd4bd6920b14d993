import { Connection, type Client } from '@temporalio/client';
import type { Host } from '../core/host.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { resetTo } from '../engines/temporal/workflow-control.js';
import { startEnvironment } from '../run/environment.js';
import { startServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/read-suite.js';

/** A trial ends its parked saga. A reset to its last step parks it again. */
async function revive(client: Client, workflowId: string): Promise<void> {
  const workflow = client.workflow.getHandle(workflowId);
  const { events } = await workflow.fetchHistory();
  const task = events!.findLast((event) => event.workflowTaskCompletedEventAttributes);
  await resetTo(workflow, client, task!.eventId, 'saga-chaos ui: parked, as its trial left it');
}

/** Starts the suite's services, empty, and a worker with no faults for all of its trials' task queues. */
export async function goLive(
  host: Host,
  address: string,
  suite: LoadedSuite,
  report: Report,
  trial: Trial,
): Promise<void> {
  const { namespace, workflowId, plan } = trial;
  const servers = await startServers(
    host,
    { temporal: address, namespace },
    suite.definition.postgres ?? false,
  );
  const alike = [...report.trials, ...report.skipped].filter(
    (each) => each.suite === trial.suite && each.namespace === namespace,
  );
  const environment = await startEnvironment(host, servers, suite, {
    connection: await Connection.connect({ address }),
    moreQueues: [...new Set(alike.map(({ taskQueue }) => taskQueue))],
    mostAlone: 1,
    realWaits: true,
  });
  // Making the input may also set up the trial's data.
  if (suite.inputs[plan.input]) await environment.suite.args(plan.input, workflowId);
  if (trial.parked) await revive(environment.suite.world.client, trial.parked);
}
