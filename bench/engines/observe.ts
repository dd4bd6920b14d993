import { entriesOf, hasFired, type Journal } from '../../chaos/core/journal.js';
import { attemptId, faultId, sameAttempt, type Plan } from '../../chaos/core/plan.js';
import type { Engine } from '../../chaos/trial/engine.js';
import { runOnce } from '../../chaos/trial/run-once.js';
import { needsOwnWorker } from '../../chaos/trial/run-trial.js';
import type { TrialContext } from '../../chaos/trial/trial-context.js';
import { takeTrace, type Trace } from './trace-file.js';

export interface Observed {
  journal: Journal;
  /** All that is compared. */
  trace: Trace;
  /** Why the engine does not stand by this trial. */
  disturbed?: string;
}

function attemptsOf(journal: Journal): string[] {
  const ends = entriesOf(journal, 'attempt-ended');
  return entriesOf(journal, 'attempt-started')
    .map(({ at }) => `${attemptId(at)} ${ends.find((end) => sameAttempt(end.at, at))?.result ?? 'open'}`)
    .sort();
}

/** Runs a plan once on one engine. */
export async function observe(environment: TrialContext, engine: Engine, plan: Plan): Promise<Observed> {
  const context = { ...environment, engine };
  const { journal, workflow } = await engine.withWorker(needsOwnWorker(context, plan), (worker) =>
    runOnce(context, worker, plan),
  );
  const trace = {
    ...takeTrace(workflow.workflowId),
    attempts: attemptsOf(journal),
    faults: plan.faults.map(
      (fault, index) => `${faultId(fault)} ${hasFired(journal, index) ? 'fired' : 'missed'}`,
    ),
    outcome: [
      journal.outcome,
      ...entriesOf(journal, 'stuck').map(({ reason }) => `stuck: ${reason}`),
      ...entriesOf(journal, 'replay-failed').map(({ error }) => `its replay failed: ${error}`),
    ],
  };
  return { journal, trace, disturbed: entriesOf(journal, 'disturbed')[0]?.reason };
}
