import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { History } from '../core/history.js';
import type { Host } from '../core/host.js';
import { printable } from '../core/printable.js';

const EVERY_MS = 1000;

/** What to tell the user of a run that came of a reset, or nothing if it did not. */
function resetNotice(workflowId: string, runId: string, { events }: History): string | undefined {
  const reset = events!.findIndex((event) => event.workflowTaskFailedEventAttributes?.newRunId === runId);
  if (reset < 0) return undefined;
  const kept = events!.slice(0, reset).flatMap((event) => {
    if (event.markerRecordedEventAttributes?.markerName === 'core_local_activity') return 'local activities';
    const scheduled = event.activityTaskScheduledEventAttributes?.activityType;
    return (scheduled ?? event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowType)?.name ?? [];
  });
  const intro = `${workflowId} was reset. The new run meets no faults, though Temporal copies the trial's summary and search attributes to it.`;
  if (kept.length === 0) return intro;
  return (
    `${intro} The reset kept earlier steps (${[...new Set(kept)].join(', ')}), but the services started empty and ` +
    'have none of their effects. So this run may skip undos or fail, and how it ends says nothing about the trial. ' +
    'To run the whole saga again, reset it to its first workflow task.'
  );
}

/** Tells the user, at each reset, what the new run does and does not have of its trial. */
export function watchResets(host: Host, client: Client): void {
  const query = `ExecutionStatus = "Running" or CloseTime > "${new Date().toISOString()}"`;
  const seen = new Set<string>();
  let stopped = false;
  host.onClose(() => (stopped = true));

  async function look(): Promise<void> {
    for await (const { workflowId, runId } of client.workflow.list({ query })) {
      if (seen.has(runId)) continue;
      const notice = resetNotice(
        workflowId,
        runId,
        await client.workflow.getHandle(workflowId, runId).fetchHistory(),
      );
      seen.add(runId);
      if (notice) host.say(`\n${printable(notice)}`);
    }
  }
  void (async () => {
    // The user may delete a workflow between the list and its history.
    for (; !stopped; await sleep(EVERY_MS)) await look().catch(() => {});
  })();
}
