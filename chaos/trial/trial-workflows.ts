// What is done with a trial's workflows once it is over.
import { explain } from '../core/errors.js';
import type { History } from '../core/history.js';
import { unlessGone } from '../engines/temporal/unless-gone.js';
import type { Stage } from '../run/environment.js';
import type { LiveTrial } from './live-trial.js';

/** Ends those that are still open: parked, stuck or interrupted. Returns their ids. */
export async function terminateWorkflows({ client }: Stage, trial: LiveTrial): Promise<string[]> {
  const ended: string[] = [];
  for (const id of trial.workflows)
    if (await unlessGone(client.workflow.getHandle(id).terminate('The saga-chaos trial is over')))
      ended.push(id);
  return ended;
}

/** Replays each workflow's latest run, and the runs that it continues. Returns the saga's own history. */
export async function replayHistories(
  { client, replayer }: Stage,
  { workflows, recorder }: LiveTrial,
): Promise<History> {
  async function replay(workflowId: string, runId?: string): Promise<History> {
    const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    const error = await replayer.replay(workflowId, history);
    if (error) recorder.add({ type: 'replay-failed', error: explain(error) });
    const earlier = history.events![0]!.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
    if (earlier) await replay(workflowId, earlier);
    return history;
  }
  return (await Promise.all([...workflows].map((workflowId) => replay(workflowId))))[0]!;
}
