import { entriesOf, entriesOn, hasFired, type Journal } from '../core/journal.js';
import { describePlan, sameAttempt, type Point } from '../core/plan.js';
import { brokeNothing, type Verdict } from '../core/verdict.js';
import { accountOf } from '../operations/account.js';
import { attemptsOf, callsOf } from '../operations/operation.js';
import type { Invariant } from './invariant.js';
import { judge } from './judge.js';
import { misled } from './stand-in-doubts.js';

function reached(journal: Journal, index: number): boolean {
  return (
    entriesOn(journal, 'fault-struck', index).length > 0 &&
    entriesOn(journal, 'fault-moot', index).length === 0
  );
}

/** A call that was made in place of the planned one, with one part of its path changed: an id not seen as one. */
function renamed(journal: Journal, planned: Point): string | undefined {
  const parts = planned.call?.split('/') ?? [];
  const made = entriesOf(journal, 'call').flatMap(({ at }) => (sameAttempt(at, planned) ? at.call! : []));
  if (made.includes(planned.call ?? '')) return undefined;
  return made.find((name) => {
    const other = name.split('/');
    return (
      other.length === parts.length &&
      other[0] === parts[0] &&
      other.filter((part, index) => part !== parts[index]).length === 1
    );
  });
}

const inconclusive = (reason: string): Verdict => ({ verdict: 'inconclusive', reason, violations: [] });

/** By the invariants alone, whether or not the faults fired. */
export function judged(journal: Journal, invariants: Invariant[]): Verdict {
  const { violations, undecided, doubts } = judge(journal, invariants);
  const instead = misled(journal, violations);
  if (instead) return { verdict: 'unproven', violations: [], doubts: [...doubts, instead] };
  const open = doubts.length > 0 ? { doubts } : {};
  if (violations.length > 0) return { verdict: 'violated', violations, ...open };
  if (undecided.length > 0) return inconclusive(undecided.join('; '));
  if (journal.outcome === 'unfinished' || journal.second?.outcome === 'unfinished')
    return inconclusive('the saga never came to rest');
  return { verdict: doubts.length > 0 ? 'unproven' : 'passed', violations, ...open };
}

/** A fault that loses the news of a success tests nothing if there was no success, as when a service happens to be busy. */
function testedNothing(journal: Journal, index: number): string | undefined {
  const { operations, byActivity, faults } = accountOf(journal);
  const [first] = faults.filter((fault) => fault.index === index);
  if (!first?.unknownOutcome || first.at.event) return undefined;
  const { activity, call } = first.at;
  const hit = <T extends { faults: typeof faults }>(all: T[]): T[] =>
    all.filter((each) => each.faults.some((fault) => fault.index === index));
  const own = byActivity.get(activity) ?? [];
  const usual = journal.baseline?.schedulings?.[activity];
  const worksOtherwise =
    (usual !== undefined && usual.ok === usual.all) || own.some(({ workflowSaw }) => workflowSaw === 'value');
  // An earlier fault of the plan may be why it failed.
  if (
    !worksOtherwise ||
    attemptsOf(own).some((attempt) => attempt.faults.some((fault) => fault.index < index))
  )
    return undefined;

  if (call === undefined) {
    const failed = hit(attemptsOf(operations)).every(({ ran }) => ran && ran.result !== 'ok');
    const polls = journal.baseline?.polls?.includes(activity);
    return first.side === 'after' && failed && !polls
      ? `${activity} failed by itself, before the fault could follow its effect`
      : undefined;
  }
  const refused = hit(callsOf(own)).every(
    ({ exchange }) => exchange?.write && !exchange.applied && !exchange.write.unsure,
  );
  const accepted =
    journal.baseline?.things?.[activity]?.[call] ??
    callsOf(own).find(({ at, ended }) => at.call === call && ended?.applied);
  return refused && accepted
    ? `the service refused ${call} anyway, so the fault lost no news of an effect`
    : undefined;
}

export function verdictOf(journal: Journal, invariants: Invariant[]): Verdict {
  const verdict = judged(journal, invariants);
  const missed = journal.plan.faults.findIndex((_, index) => !hasFired(journal, index));
  if (!brokeNothing(verdict)) return verdict;
  if (missed < 0) {
    const reason = journal.plan.faults.map((_, index) => testedNothing(journal, index)).find(Boolean);
    return reason ? { verdict: 'skipped', reason, violations: [] } : verdict;
  }
  const fault = describePlan(journal.plan)[missed]!;
  if (reached(journal, missed)) return inconclusive(`no symptom was seen of ${fault}`);

  const other = renamed(journal, journal.plan.faults[missed]!.at);
  if (other)
    return inconclusive(
      `${fault} missed, as this trial called ${other} instead. If an id differs, make it from the trial's`,
    );
  return {
    verdict: 'skipped',
    reason: `the trial never came to ${fault}, or left it nothing to hit`,
    violations: [],
  };
}
