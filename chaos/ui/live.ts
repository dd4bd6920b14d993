import { randomUUID } from 'node:crypto';
import { Connection, type Client } from '@temporalio/client';
import type { Host } from '../core/host.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { setStage } from '../run/environment.js';
import { startServers } from '../servers/servers.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import { ask } from '../trial/patience.js';

/** A trial ends its parked saga. A reset to its last step parks it again. */
async function revive(client: Client, workflowId: string): Promise<void> {
  const workflow = client.workflow.getHandle(workflowId);
  const { events } = await workflow.fetchHistory();
  const task = events!.findLast((event) => event.workflowTaskCompletedEventAttributes);
  await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId, runId: (await workflow.describe()).runId },
    workflowTaskFinishEventId: task!.eventId,
    reason: 'saga-chaos ui: parked, as its trial left it',
    requestId: randomUUID(),
  });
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
  const stack = await startServers(
    host,
    { temporal: address, namespace },
    suite.definition.postgres ?? false,
  );
  const alike = [...report.trials, ...report.skipped].filter(
    (each) => each.suite === trial.suite && each.namespace === namespace,
  );
  const stage = await setStage(host, stack, suite, {
    connection: await Connection.connect({ address }),
    moreQueues: [...new Set(alike.map(({ taskQueue }) => taskQueue))],
    mostAlone: 1,
    realWaits: true,
  });
  // Making the input may also set up the trial's data.
  await ask(stage, 'input', suite.inputs[plan.input]?.args(workflowId, stage.world));
  if (trial.parked) await revive(stage.client, trial.parked);
}
