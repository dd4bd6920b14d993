import { entriesOf, type Journal } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import type { Breach } from '../core/verdict.js';
import { couldBeLeft, list, namesWhatIsLeft, summariseEffects } from './effect-summary.js';
import { explainAtomic } from './explain/explain-atomic.js';
import type { Invariant } from './invariant.js';

type Diagnosis = Pick<Breach, 'title' | 'cause' | 'orCause' | 'step'>;

/** Whether the workflow surely heard that the step had succeeded. */
function reportedSuccess(journal: Journal, step: string): boolean {
  const { entries, plan, steps } = journal;
  const last = entriesOf(journal, 'attempt-ended').findLast(({ at }) => at.activity === step);
  if (last?.result !== 'ok') return false;

  // A time-out or a cancellation can overtake the news, unless the workflow had already built on it.
  const overtaken = entriesOf(journal, 'fault-struck').find(
    ({ at, fault }) => sameAttempt(at, last.at) || plan.faults[fault]!.kind === 'cancel',
  );
  return (
    !overtaken ||
    entriesOf(journal, 'attempt-started').some(
      (later) =>
        later.follows.includes(step) &&
        (Object.hasOwn(steps, later.at.activity) || entries.indexOf(later) < entries.indexOf(overtaken)),
    )
  );
}

/** Mistakes in the workflow's logic get a cause with no step in it: they show at every step alike. */
function diagnose(journal: Journal, present: string[], missing: string[]): Diagnosis {
  const { steps, outcome, plan } = journal;
  if (outcome === 'completed')
    return { title: `${list(missing)} left no effect`, cause: `missing/${missing[0]}` };

  const started = entriesOf(journal, 'attempt-started').map(({ at }) => at.activity);
  const ranWell = entriesOf(journal, 'attempt-ran').flatMap(({ at, result }) =>
    result === 'ok' ? at.activity : [],
  );

  const futile = present.find((step) => ranWell.includes(steps[step]!));
  if (futile) return { title: `${steps[futile]} ran, yet did not undo ${futile}`, cause: `futile/${futile}` };

  const failed = present.find((step) => started.includes(steps[step]!));
  if (failed)
    return {
      title: `${steps[failed]} failed, and the saga gave up on it`,
      cause: 'compensation-failed',
      step: failed,
    };

  if (outcome === 'terminated' || outcome === 'timed-out') {
    return { title: `nothing undid the saga once its workflow was ${outcome}`, cause: 'abandoned' };
  }
  const cancelled = entriesOf(journal, 'fault-struck').find(
    ({ fault }) => plan.faults[fault]!.kind === 'cancel',
  );
  const since = { entries: journal.entries.slice(cancelled && journal.entries.indexOf(cancelled)) };
  const undoneSince = entriesOf(since, 'attempt-started').some(
    ({ at }) => at.attempt === 1 && Object.values(steps).includes(at.activity),
  );
  const onCancel = cancelled && !undoneSince ? 'cancelled' : undefined;
  const earlier = present.find((step) => reportedSuccess(journal, step));
  if (!earlier) {
    const title = `${present[0]} had its effect but did not report it, and was never undone`;
    return { title, cause: 'unfinished-step', orCause: onCancel, step: present[0] };
  }
  if (onCancel) return { title: 'once it was cancelled, the saga started no compensation', cause: onCancel };
  return { title: `${steps[earlier]} never ran`, cause: `never-undone/${earlier}` };
}

/** Cannot see effects that the suite does not read. */
export const atomic: Invariant = {
  name: 'atomic',
  description: 'In the end either every step is in effect, or every step that took effect has been undone.',
  evidence: (journal) => ({ atomic: couldBeLeft(journal) }),
  explains: ['honest', 'recovers', 'own'],
  check(journal) {
    if (!journal.effects) return [];
    const summary = summariseEffects(journal);
    const { present, missing, overdrawn } = summary;
    if (overdrawn.length > 0) {
      return overdrawn.map((step) => ({
        title: `${journal.steps[step]} undid an effect that ${step} never had`,
        expected: 'it to find nothing to undo',
        observed: 'an "undone" row with no "done" row',
        cause: `overdrawn/${step}`,
      }));
    }
    if (journal.outcome === 'needs-attention' && namesWhatIsLeft(journal, summary)) return [];
    const expected = 'every effect, or none';
    const observed = `${list(present)} in effect, ${list(missing)} not`;
    return [
      ...(present.length > 0 && missing.length > 0
        ? [{ ...diagnose(journal, present, missing), expected, observed }]
        : []),
      ...summary.stranded.map(({ step, undone }) => ({
        title: `${step} has no compensation, and stayed in effect when ${undone} was undone`,
        expected,
        observed: `${step} in effect, ${undone} undone`,
        cause: `no-compensation/${step}`,
        advice:
          `Give ${step} a compensation, or retry it until it succeeds and undo nothing after it. ` +
          `If its effect may stay, as a notification's may, add harmless: ['${step}'] to the suite.`,
      })),
      ...summary.doubled.map(({ step, fallback }) => ({
        title: `${step} failed but had its effect, and so did its fallback ${fallback}`,
        expected: 'one of the two in effect',
        observed: `${step} and ${fallback} in effect`,
        cause: `fallback/${step}`,
        advice: `A step that fails may have had its effect. Undo ${step} before taking ${fallback}.`,
      })),
    ];
  },
  explain: explainAtomic,
};
