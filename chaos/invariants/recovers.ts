import { hasFired, type Journal } from '../core/journal.js';
import { describePlan, sameAttempt } from '../core/plan.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf, lastAttempt, metFault, type Operation } from '../operations/operation.js';
import { waitedInVain } from '../operations/other-way.js';
import { changedWrites } from './changed-writes.js';
import { explainRecovers } from './explain/explain-recovers.js';
import type { Invariant } from './invariant.js';

const SLOW_MS = 1000;
const CULPRITS: Record<string, string> = {
  'added-field': 'a new field in a reply to',
  'message-swap': 'the order of the signal',
};

/** A busy machine causes time-outs of its own. Then the saga met more than the one fault of the plan. */
function unplannedTimeout(journal: Journal): string | undefined {
  for (const { at, started, ended, faults } of attemptsOf(accountOf(journal).operations)) {
    if (!started) continue;
    if (started.temporalAttempt > at.attempt)
      return `an attempt at ${at.activity} timed out before a worker saw it`;
    // It met the fault, or was held for a message to arrive.
    if (faults.length > 0 || journal.plan.faults.some(({ until }) => until && sameAttempt(until, at)))
      continue;
    const usualMs = journal.baseline!.durationsMs[at.activity];
    // The clean trial does not say how long a compensation should take, and the saga had turned back by then.
    if (usualMs === undefined && ended?.result === 'ok') continue;
    if (!ended || ended.ms - started.ms > SLOW_MS + (usualMs ?? 0))
      return `${at.activity} was slow with no fault on it`;
  }
}

/** The operations that went wrong with no fault on their last attempt. The fault broke them, or they fail at random. */
function gaveOut(journal: Journal): Operation[] {
  const { operations, turned, faults } = accountOf(journal);
  const failed = operations.filter(
    (each) => each.workflowSaw === 'failure' && lastAttempt(each).faults.length === 0,
  );
  // A result can say no as well. It is the fault's doing if the saga turned back at the very attempt that met it.
  const isDirect =
    faults.some(({ at }) => at.event) ||
    operations.some((each) => metFault(each) && each.workflowSaw !== 'value');
  const retried = operations.filter((each) => metFault(each) && lastAttempt(each).faults.length === 0);
  return failed.length > 0 || isDirect ? failed : turned.length > 0 ? turned : retried;
}

function applies(journal: Journal): boolean {
  const [fault, ...others] = journal.plan.faults;
  const lostMessage = journal.baseline?.outcome === 'completed' && waitedInVain(journal);
  const decisive = !lostMessage && accountOf(journal).faults.some((each) => each.decisive);
  return Boolean(
    journal.baseline &&
    !journal.isSecond &&
    others.length === 0 &&
    !fault?.outage &&
    !decisive &&
    hasFired(journal, 0),
  );
}

export const recovers: Invariant = {
  name: 'recovers',
  description: 'One brief fault does not change how the saga ends.',
  evidence: (journal) => ({ recovers: applies(journal) || 'no single passing fault was tried' }),
  check(journal) {
    const { plan, baseline } = journal;
    const { outcome } = accountOf(journal);
    if (!applies(journal)) return [];
    if (outcome === baseline!.outcome) return changedWrites(journal);
    const fault = plan.faults[0]!;

    const unplanned = gaveOut(journal);
    if (unplanned.some(({ activity }) => baseline!.erratic?.includes(activity))) return [];
    const undecided = unplannedTimeout(journal);
    if (undecided) return { undecided };
    return [
      {
        title: `${CULPRITS[fault.kind] ?? 'one passing fault in'} ${fault.at.activity} changed the outcome`,
        expected: `"${baseline!.outcome}", as with no fault`,
        observed: `"${outcome}" after ${describePlan(plan)[0]}`,
        cause: fault.at.activity,
        mayBeChance: unplanned.length > 0 || undefined,
      },
    ];
  },
  explain: explainRecovers,
};
