// A saga whose events come in another order may rightly go another way than its clean trial.
import type { Baseline } from '../core/baseline.js';
import { entriesOf, schedulingsOf, type Entry, type Journal } from '../core/journal.js';
import { attemptId } from '../core/plan.js';
import { allUndos } from '../core/steps.js';
import type { Step } from './steps.js';

type Entries = Pick<Journal, 'entries'>;

const isAccepted = (entry: Entry): boolean =>
  entry.type === 'message-answered' && entry.result === 'accepted' && entry.at.attempt === 1;

const wasEnded = ({ outcome }: Journal): boolean => outcome === 'terminated' || outcome === 'timed-out';

export const timersIn = (journal: Entries): number => entriesOf(journal, 'timer-fired').length;

export function isReordered(journal: Entries): boolean {
  return entriesOf(journal, 'fault-struck').some(({ reorders }) => reorders);
}

/** A message came in time but while an attempt was out, and the saga then sat out a timer. */
export function overtookAttempt(journal: Journal): string | undefined {
  if (!messagesCameInTime(journal) || timersIn(journal) <= (journal.baseline?.timers ?? 0)) return undefined;
  const before = { entries: journal.entries.slice(0, journal.entries.findLastIndex(isAccepted)) };
  const last = entriesOf(before, 'attempt-started').at(-1)?.at.activity;
  return last !== undefined &&
    entriesOf(journal, 'attempt-ended')
      .slice(entriesOf(before, 'attempt-ended').length)
      .some(({ at }) => at.activity === last)
    ? last
    : undefined;
}

/**
 * Whether the saga turned back beside a child or a step that was at work, or a message overtook an attempt, with no
 * fault to make sure of that order.
 */
export function leftToChance(journal: Journal): boolean {
  if (isReordered(journal)) return false;
  if (overtookAttempt(journal)) return true;
  const undos = allUndos(journal.steps);
  const atWork = new Set<string>();
  const started = new Set<string>();
  const faulted = entriesOf(journal, 'fault-struck').map(({ at }) => at.activity);
  // A later run, or a reconciler, follows from none of the earlier steps.
  const oneRun = !ranAgain(journal) && !wasEnded(journal);
  return journal.entries.some((entry) => {
    if (entry.type === 'run-closed') return entry.children.length > 0;
    if (entry.type === 'attempt-ran' || entry.type === 'attempt-ended' || entry.type === 'fault-struck')
      atWork.delete(attemptId(entry.at));
    if (entry.type !== 'attempt-started') return false;
    if (Object.hasOwn(journal.steps, entry.at.activity)) {
      atWork.add(attemptId(entry.at));
      if (oneRun && !faulted.includes(entry.at.activity)) started.add(entry.at.activity);
    }
    // A step may have ended, and the news of that still be on its way.
    const unheard = [...started].some((step) => !entry.follows.includes(step));
    return undos.includes(entry.at.activity) && (atWork.size > 0 || unheard);
  });
}

/** Whether the workflow may have scheduled a step again without meaning to. */
export function ranAgain(journal: Entries): boolean {
  return journal.entries.some(
    (entry) =>
      (entry.type === 'fault-struck' && entry.repeats) ||
      (entry.type === 'run-closed' && entry.how === 'retried'),
  );
}

export function messagesIn({ entries }: Entries): Baseline['messages'] {
  const accepted = entries.filter(isAccepted);
  if (accepted.length === 0) return undefined;
  let [startedMs, gapMs] = [0, 0];
  for (const { type, ms } of entries) {
    if (type === 'attempt-started') startedMs = ms;
    if (type === 'message') gapMs = Math.max(gapMs, ms - startedMs);
  }
  const timers = timersIn({ entries: entries.slice(0, entries.findLastIndex(isAccepted)) });
  return { accepted: accepted.length, timers, gapMs };
}

/** Every message was accepted, and no timer overtook one. */
export function messagesCameInTime(journal: Journal): boolean {
  const [usual, own] = [journal.baseline?.messages, messagesIn(journal)];
  return Boolean(usual && own && own.accepted >= usual.accepted && own.timers <= usual.timers);
}

/** The messages came in time, and yet the saga then sat out a timer, as it does when they never come. */
export function waitedInVain(journal: Journal): boolean {
  const [fault, ...others] = journal.plan.faults;
  const movesMessage =
    fault?.kind === 'message-delay' || (fault?.kind === 'slow-attempt' && fault.side === 'after');
  // A short timer can fire while an attempt is held.
  const held = journal.entries.slice(
    journal.entries.findIndex(({ type }) => type === 'fault-struck'),
    journal.entries.findIndex(({ type }) => type === 'fault-fired'),
  );
  return (
    movesMessage &&
    others.length === 0 &&
    messagesCameInTime(journal) &&
    timersIn({ entries: held }) === 0 &&
    timersIn(journal) > (journal.baseline?.timers ?? 0)
  );
}

/** A message that came in time met a run which then continued as new, or closed with a handler unfinished. */
export function closedOnMessage(journal: Journal): boolean {
  const since = {
    entries: journal.entries.slice(journal.entries.findIndex(({ type }) => type === 'fault-fired')),
  };
  const ends = entriesOf(since, 'run-closed');
  const delayed = journal.plan.faults.some(({ kind }) => kind === 'message-delay' || kind === 'slow-attempt');
  return (
    (delayed && ends.some(({ handlers }) => handlers.length > 0)) ||
    (delayed && messagesCameInTime(journal) && ends.some(({ how }) => how === 'continued'))
  );
}

/** The message is one of a series, which the saga works through, so the moment of its arrival should not matter. */
export function delayedOneOfSeries(journal: Journal): boolean {
  const delayed = journal.plan.faults.find(({ kind }) => kind === 'message-delay')?.at.activity;
  const series = entriesOf(journal, 'message').filter(({ at }) => at.activity === delayed);
  return series.length > 1 && messagesCameInTime(journal);
}

/**
 * Takes the steps that the saga went past out of its baseline, as when it ships without the gift wrap that was asked
 * for too late. It does not do so for a saga that stopped short and left effects, or that lost a message or a child.
 */
export function fitBaseline(
  journal: Journal,
  steps: Map<string, Step>,
): { baseline?: Baseline; bypassed: string[] } {
  const { baseline, plan, isSecond } = journal;
  const unchanged = { baseline, bypassed: [] };
  if (!baseline?.schedulings || !(isSecond || isReordered(journal)) || wasEnded(journal)) return unchanged;
  const early = plan.faults[0]?.kind === 'slow-attempt' && waitedInVain(journal);
  const leftChild = entriesOf(journal, 'run-closed').some(({ children }) => children.length > 0);
  if (early || leftChild || closedOnMessage(journal) || delayedOneOfSeries(journal)) return unchanged;

  const [usual, own] = [baseline.schedulings, schedulingsOf(journal)];
  const order = Object.keys(usual).filter((name) => steps.has(name));
  const tookOther = [...steps.keys()].some((step) => own[step] && !usual[step]);
  const leftNothing = [...steps.values()].every(({ standing, listed }) => !listed || standing.length === 0);
  const tooLate = entriesOf(journal, 'message-answered').some(({ result }) => result !== 'accepted');
  const neverWaited = timersIn(journal) <= (baseline.timers ?? 0) && (tooLate || messagesCameInTime(journal));
  // The order of its own branches is no reason for a saga to leave a step out, unless it takes another.
  const hasReason =
    isSecond ||
    baseline.messages !== undefined ||
    plan.faults.some(({ kind }) => kind === 'timer-first' || kind === 'second-saga');
  const wentOn = (index: number): boolean => neverWaited || order.slice(index).some((later) => own[later]);
  const bypassed = order.filter(
    (step, index) =>
      (own[step]?.all ?? 0) < usual[step]!.all && (tookOther || leftNothing || (hasReason && wentOn(index))),
  );
  if (bypassed.length === 0) return unchanged;

  const [schedulings, things] = [{ ...usual }, { ...baseline.things }];
  let { done } = baseline;
  for (const step of bypassed) {
    const all = own[step]?.all ?? 0;
    const scaled = (count: number): number => Math.floor((count * all) / usual[step]!.all);
    const count = things[step] ? Math.min(all, 1) : scaled(done.filter((each) => each === step).length);
    done = [...done.filter((each) => each !== step), ...Array<string>(count).fill(step)];
    if (all > 0) schedulings[step] = { all, ok: all };
    if (things[step])
      things[step] = Object.fromEntries(
        Object.entries(things[step]).map(([thing, each]) => [thing, { ...each, least: scaled(each.least) }]),
      );
  }
  // Its events are no longer known from the clean trial's.
  return { baseline: { ...baseline, done, things, schedulings, committed: undefined }, bypassed };
}
