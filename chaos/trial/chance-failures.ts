import { wentWell } from '../core/declined.js';
import { entriesOf, type Journal } from '../core/journal.js';
import { attemptId, planKey, type Point } from '../core/plan.js';

/** Plans with more faults are too many to remember. */
const MOST_FAULTS = 1;

/**
 * A fault after an attempt tests what follows the attempt's effect. If the activity fails at random, there may have
 * been no effect, and a pass would then say nothing.
 */
export class ChanceFailures {
  /** By plan, the attempts that have been seen to run well under it. */
  private readonly ranWell = new Map<string, Set<string>>();

  remember(journal: Journal): void {
    if (journal.plan.faults.length > MOST_FAULTS) return;
    const key = planKey(journal.plan);
    const known = this.ranWell.get(key) ?? new Set();
    this.ranWell.set(key, known);
    for (const attempt of attemptsThatRanWell(journal)) known.add(attempt);
  }

  /** An attempt that failed ahead of its fault, although it has run well under the same earlier faults. */
  find(journal: Journal): Point | undefined {
    const { plan } = journal;
    const own = attemptsThatRanWell(journal);
    const struck = entriesOf(journal, 'fault-struck');
    return plan.faults.find(({ at, side }, index) => {
      if (side !== 'after' || at.event) return false;
      const usual = this.ranWell.get(planKey({ ...plan, faults: plan.faults.slice(0, index) }));
      // An outage hits several attempts, and one with an effect is enough.
      const hadEffect = struck.some((entry) => entry.fault === index && own.includes(attemptId(entry.at)));
      return usual?.has(attemptId(at)) && !hadEffect;
    })?.at;
  }
}

function attemptsThatRanWell(journal: Journal): string[] {
  return entriesOf(journal, 'attempt-ran').flatMap((ran) =>
    wentWell(journal, ran) ? attemptId(ran.at) : [],
  );
}
