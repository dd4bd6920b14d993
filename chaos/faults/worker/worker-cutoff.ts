import { poll } from '../../core/wait.js';
import { SHORT_TIMEOUT_MS, type FaultKind, type Hit } from '../fault-kind.js';

/** Changes when Temporal gives up on the attempt. A local activity is part of a workflow task. */
async function attemptState({ saga, attempt }: Hit): Promise<string | undefined> {
  const { raw } = await saga.client.workflow.getHandle(attempt.workflowId).describe();
  const started = attempt.local
    ? raw.pendingWorkflowTask?.startedTime
    : raw.pendingActivities?.find(({ activityId }) => activityId === attempt.activityId)?.lastStartedTime;
  return started ? JSON.stringify(started) : undefined;
}

/** The worker loses Temporal's gRPC port just as it has a result to report, and lives on. */
export const workerCutoff: FaultKind = {
  name: 'worker-cutoff',
  variants: ({ type }) => (type === 'after' ? [{ side: 'after' }] : []),
  unknownOutcome: () => true,
  alone: true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async strike(hit) {
    const before = await attemptState(hit);
    if (!before) return hit.moot();

    const link = hit.worker.temporalLink!;
    const heal = await link.addToxic('upstream', { type: 'reset_peer', attributes: { timeout: 0 } });
    // The toxic spares idle connections, and Temporal would hand the retry to their polls.
    link.tap.hangUp();
    const received = link.tap.trace.received.bytes;

    hit.later(async () => {
      const gaveUp = await poll(60_000, async () => (await attemptState(hit)) !== before);
      if (gaveUp && link.tap.trace.received.bytes === received)
        hit.fired('Temporal gave up on the attempt, unheard');
      await heal();
    });
  },
};
