import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';

export type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

export interface Run {
  workflowId: string;
  runId: string;
}

const NOT_FOUND = 5;
/** The server logs a warning for a larger page. */
const PAGE = 256;

export const ownRun = (): Run => Context.current().info.workflowExecution!;

/** A run's events up to the id `last`. A run that Temporal no longer keeps has none. */
export async function historyOf(execution: Run, last = Infinity): Promise<HistoryEvent[]> {
  const { client } = Context.current();
  const request = { namespace: client.options.namespace, execution, maximumPageSize: Math.min(last, PAGE) };
  const events: HistoryEvent[] = [];
  let nextPageToken: Uint8Array | undefined;
  try {
    do {
      const page = await client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
      events.push(...(page.history?.events ?? []));
      nextPageToken = page.nextPageToken;
    } while (nextPageToken?.length && events.length < last);
  } catch (error) {
    // Not the client's own check, whose import would load gRPC into every relay and consumer.
    if ((error as { code?: unknown }).code === NOT_FOUND) return [];
    throw error;
  }
  return events.slice(0, last);
}
