import { wentWell } from '../core/declined.js';
import { entriesOf, hasFired, type Journal } from '../core/journal.js';
import { describePlan, sameAttempt, sameOccurrence, type Point } from '../core/plan.js';
import { explainRecovers } from './explain/explain-recovers.js';
import type { Invariant } from './invariant.js';
import { waitedInVain } from './other-way.js';

const SLOW_MS = 1000;

/** A busy machine causes time-outs of its own. Then the saga met more than the one fault of the plan. */
function unplannedTimeout(journal: Journal): string | undefined {
  const injected = entriesOf(journal, 'fault-struck');
  for (const { at, ms, temporalAttempt } of entriesOf(journal, 'attempt-started')) {
    if (temporalAttempt > at.attempt) return `an attempt at ${at.activity} timed out before a worker saw it`;
    if (injected.some((entry) => sameAttempt(entry.at, at))) continue;
    // It was held for a message to arrive.
    if (journal.plan.faults.some(({ until }) => until && sameAttempt(until, at))) continue;
    const ended = entriesOf(journal, 'attempt-ended').find((entry) => sameAttempt(entry.at, at));
    const usualMs = journal.baseline!.durationsMs[at.activity];
    // The clean trial does not say how long a compensation should take, and the saga had turned back by then.
    if (usualMs === undefined && ended?.result === 'ok') continue;
    if (!ended || ended.ms - ms > SLOW_MS + (usualMs ?? 0))
      return `${at.activity} was slow with no fault on it`;
  }
}

function unplannedFailures(journal: Journal): Point[] {
  const injected = entriesOf(journal, 'fault-struck');
  return entriesOf(journal, 'attempt-ended').flatMap((end) =>
    wentWell(journal, end) || injected.some(({ at }) => sameAttempt(at, end.at)) ? [] : end.at,
  );
}

/** An activity that polls fails with no fault on it too, but it ends well, and so changes no outcome. */
function gaveOutByChance(journal: Journal, at: Point): boolean {
  const last = entriesOf(journal, 'attempt-ended').findLast((entry) => sameOccurrence(entry.at, at))!;
  return !wentWell(journal, last) && (journal.erratic?.includes(at.activity) ?? false);
}

function applies(journal: Journal): boolean {
  const [fault, ...others] = journal.plan.faults;
  const lostMessage = journal.baseline?.outcome === 'completed' && waitedInVain(journal);
  const decisive = !lostMessage && entriesOf(journal, 'fault-struck').some((entry) => entry.decisive);
  return Boolean(
    journal.baseline && others.length === 0 && !fault?.outage && !decisive && hasFired(journal, 0),
  );
}

export const recovers: Invariant = {
  name: 'recovers',
  description: 'One brief fault does not change how the saga ends.',
  evidence: (journal) => ({ recovers: applies(journal) || 'no single passing fault was tried' }),
  check(journal) {
    const { plan, baseline, outcome } = journal;
    if (!applies(journal) || outcome === baseline!.outcome) return [];
    const fault = plan.faults[0]!;

    // An activity that fails with no fault on it was either broken by the fault, or fails at random.
    const unplanned = unplannedFailures(journal);
    if (unplanned.some((at) => gaveOutByChance(journal, at))) return [];
    if (unplanned.length > 0 && !journal.lastTry)
      return { undecided: `${unplanned[0]!.activity} failed with no fault on it` };

    const undecided = unplannedTimeout(journal);
    if (undecided) return { undecided };
    return [
      {
        title: `one passing fault in ${fault.at.activity} changed the outcome`,
        expected: `"${baseline!.outcome}", as with no fault`,
        observed: `"${outcome}" after ${describePlan(plan)[0]}`,
        cause: fault.at.activity,
      },
    ];
  },
  explain: explainRecovers,
};
