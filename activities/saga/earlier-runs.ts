import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/common';

interface RunSummary {
  activities: number;
  /** The runs that it was reset from. */
  bases: string[];
}

async function summarize(runId: string): Promise<RunSummary> {
  const { client, info } = Context.current();
  try {
    const history = await client.workflow.getHandle(info.workflowExecution!.workflowId, runId).fetchHistory();
    const events = history.events ?? [];
    return {
      activities: events.filter((event) => event.activityTaskScheduledEventAttributes).length,
      bases: events.flatMap((event) => event.workflowTaskFailedEventAttributes?.baseRunId || []),
    };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return { activities: 0, bases: [] };
    throw error;
  }
}

/**
 * Whether a run that this one was reset from scheduled more activities than this one has so far. A saga with no row
 * may then have lost it. Otherwise no run got as far as the saga's first step.
 */
export async function earlierRunWentFurther(): Promise<boolean> {
  const own = await summarize(Context.current().info.workflowExecution!.runId);
  const earlier = new Set(own.bases);
  for (const runId of earlier) {
    const { activities, bases } = await summarize(runId);
    if (activities > own.activities) return true;
    for (const base of bases) earlier.add(base);
  }
  return false;
}
