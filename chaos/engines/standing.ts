// Whether a saga in which nothing runs has come to rest. Each engine has its own way to tell that nothing runs.
import type { Client } from '@temporalio/client';
import { TIMERS_THAT_RECUR } from '../core/trial-memo.js';
import type { RunningSuite } from '../suite/running-suite.js';
import type { Rest } from '../trial/engine.js';

/** Any workflow can say that it is parked by answering this query, as the library's sagas do. */
async function askIfParked(client: Client, workflowIds: string[]): Promise<Rest | undefined> {
  type Status = { status?: string; left?: { step: string }[] } | null;
  const answers = await Promise.all(
    workflowIds.map((id) =>
      client.workflow
        .getHandle(id)
        .query<Status>('sagaStatus')
        .catch(() => null),
    ),
  );
  const parked = answers.filter((answer) => answer?.status === 'needs-attention');
  const left = parked.flatMap((answer) => answer!.left ?? []).map(({ step }) => step);
  return parked.length > 0 ? { outcome: 'needs-attention', left } : undefined;
}

export interface Closed {
  outcome: string;
  /** How many timers had passed by then. */
  timersPassed: number;
}

/** A child that was left to run on may never end, so the saga is judged without it. */
export const runsOn = (closed: Closed | undefined, timersPassed: number): boolean =>
  closed !== undefined && timersPassed - closed.timersPassed >= TIMERS_THAT_RECUR;

export interface Standing {
  /** By the suite's word, or by that of a workflow which keeps setting timers. It needs no more time. */
  parked?: Rest;
  /** It has ended, and the suite waits for nothing more. Its timers are still to be passed. */
  ended?: Rest;
  /** For when no timer is left. */
  askIfParked(): Promise<Rest | undefined>;
}

/** `open` has the ids of the saga's workflows that have yet to close. */
export async function standingOf(
  suite: RunningSuite,
  id: string,
  seen: { outcome?: string; timersPassed: number; open: string[] },
): Promise<Standing> {
  const { outcome, timersPassed, open } = seen;
  const ended = outcome && (await suite.atRest(id)) ? { outcome, left: [] } : undefined;
  const left = !ended || outcome === 'needs-attention' ? await suite.parked(id) : undefined;
  const ask = async (): Promise<Rest | undefined> =>
    ended || suite.definition.parked ? undefined : askIfParked(suite.world.client, open);
  const parked = left?.length
    ? { outcome: 'needs-attention', left }
    : timersPassed >= TIMERS_THAT_RECUR
      ? await ask()
      : undefined;
  return { parked, ended, askIfParked: ask };
}
