import { entriesOf, type Journal } from '../../core/journal.js';
import { brokeNothing, isDecided, type Verdict } from '../../core/verdict.js';
import { accountOf } from '../../operations/account.js';
import type { IncidentPlans } from './incident-plans.js';

export interface Comparison {
  /** How the trial went otherwise than the history, in sentences. */
  differences: string[];
  /** The trial cannot stand for the history, so its passing shows nothing. */
  missed: boolean;
}

/** It broke an invariant, or it coped with what the history met. Any other trial would guard against nothing. */
export function showsSomething({ trial, missed }: { trial: Verdict } & Pick<Comparison, 'missed'>): boolean {
  return isDecided(trial) && !(brokeNothing(trial) && missed);
}

export function compareTrial(
  { incident, outcome }: Pick<IncidentPlans, 'incident' | 'outcome'>,
  journal: Journal,
): Comparison {
  const { schedulings, partial, closing, gaps } = incident;
  const ran = new Set(entriesOf(journal, 'attempt-started').map(({ at }) => at.activity));
  const recorded = new Set(schedulings.map(({ activity }) => activity));
  // An activity that had not ended may never have reached a worker.
  const lacking = [...recorded].filter(
    (activity) => !ran.has(activity) && schedulings.some((each) => each.activity === activity && each.ended),
  );
  const further = partial || !closing ? [] : [...ran].filter((activity) => !recorded.has(activity));
  const otherEnd = outcome !== undefined && outcome !== accountOf(journal).outcome;

  const failure = entriesOf(journal, 'attempt-ran').findLast(
    ({ result }) => result === 'refused' || result === 'failed',
  );
  const unplanned =
    failure && !schedulings.some((each) => each.activity === failure.at.activity && each.failure);
  const error = entriesOf(journal, 'attempt-ended').findLast(
    ({ at }) => at.activity === failure?.at.activity,
  )?.error;
  const differences = [
    ...(otherEnd ? [`It ended as "${accountOf(journal).outcome}", and the history as "${outcome}".`] : []),
    ...(lacking.length > 0 ? [`It never ran ${lacking.join(', ')}.`] : []),
    ...(further.length > 0 ? [`It also ran ${further.join(', ')}.`] : []),
    ...(unplanned && error ? [`${failure.at.activity} failed with no fault on it: ${error}`] : []),
  ];

  // Today's code may rightly handle the same failure in another way. With no such failure, the cause was lost.
  const hasCause = journal.plan.faults.some(({ kind, outage }) => kind !== 'fail' || outage);
  const undecodable =
    outcome === undefined &&
    closing?.workflowExecutionFailedEventAttributes &&
    accountOf(journal).outcome === 'completed';
  const missed =
    ((otherEnd || lacking.length > 0) && (!hasCause || gaps.length > 0)) ||
    (otherEnd && accountOf(journal).outcome === 'completed') ||
    Boolean(undecodable) ||
    (!closing && !hasCause);
  return { differences, missed };
}
