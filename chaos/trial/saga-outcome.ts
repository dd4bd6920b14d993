import { WorkflowFailedError } from '@temporalio/client';
import { TerminatedFailure, TimeoutFailure } from '@temporalio/common';
import { UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import type { Stage } from '../run/environment.js';
import type { LoadedSuite } from '../suite/load-suite.js';
import { OUTCOMES, type Ending } from '../suite/suite.js';

function nameOutcome({ definition, source }: LoadedSuite, ending: Ending): string {
  const outcome = definition.outcome(ending);
  if (OUTCOMES.includes(outcome)) return outcome;
  // `honest` would have no claim to check.
  throw new UsageError(
    `${source}: outcome returned ${JSON.stringify(outcome)}.${nearest(String(outcome), [...OUTCOMES])}`,
  );
}

/** Waits for the workflow to close, through any resets, and names its outcome. */
export async function sagaOutcome({ client, suite }: Stage, workflowId: string): Promise<string> {
  const workflow = client.workflow.getHandle(workflowId);
  for (let failed = false; ;) {
    try {
      return nameOutcome(suite, { result: await workflow.result() });
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) throw error;
      const { cause = error } = error;
      // A time-out or a child's termination that the workflow itself throws is a failure like any other.
      if (failed || !(cause instanceof TerminatedFailure || cause instanceof TimeoutFailure)) {
        return nameOutcome(suite, { error: cause });
      }
      const { name } = (await workflow.describe()).status;
      if (name === 'TIMED_OUT') return 'timed-out';
      if (name === 'TERMINATED') return 'terminated';
      // After a reset, this cause is the earlier run's, so the result is asked for once more.
      failed = name === 'FAILED';
    }
  }
}
