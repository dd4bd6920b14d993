import type { Client } from '@temporalio/client';
import { SKIP_SIGNAL } from '../core/trial-memo.js';
import { HistoryDecoder } from '../run/incident/history-decoder.js';
import type { Suite } from '../suite/suite.js';

/** How even a reset to its first task differs from the start of that saga's trial. `args` are what the suite makes today. */
export async function unrestored(
  client: Client,
  { worker, hosts = [] }: Suite,
  workflowId: string,
  args: unknown[],
): Promise<string[]> {
  const { raw } = await client.workflow.getHandle(workflowId).describe();
  const firstRun = client.workflow.getHandle(workflowId, raw.workflowExecutionInfo!.firstRunId!);
  const events = (await firstRun.fetchHistory()).events!;
  const { input } = events[0]!.workflowExecutionStartedEventAttributes!;
  const isSame = await new HistoryDecoder(worker?.dataConverter).holds(input?.payloads, args);
  const hasMessages = events.some(
    (event) =>
      event.workflowExecutionUpdateAcceptedEventAttributes ??
      (event.workflowExecutionSignaledEventAttributes?.signalName ?? SKIP_SIGNAL) !== SKIP_SIGNAL,
  );
  return [
    !isSame &&
      `A reset keeps the input that ${workflowId} had, and the suite now makes another. An address, an id or a masked secret in it may not fit these services.`,
    hasMessages &&
      "A reset has Temporal deliver the trial's signals and updates again, all at once. The suite's `interact` does not run.",
    hosts.length > 0 && `The services in \`hosts\` keep whatever they have: ${hosts.join(', ')}.`,
  ].filter((line) => typeof line === 'string');
}
