import { groupBy } from '../../core/group-by.js';
import type { EntryOf, Journal } from '../../core/journal.js';
import { sameAttempt, type Fault, type Point } from '../../core/plan.js';
import { undosOf } from '../../core/steps.js';
import type { Trial } from '../../core/trial.js';
import type { Breach } from '../../core/verdict.js';
import { accountOf } from '../../operations/account.js';
import { attemptsOf, effectsOf, lastAttempt, type Operation } from '../../operations/operation.js';

/** A finding's smallest trial, and what the rest of the run adds to it. */
export interface Evidence {
  journal: Journal;
  breach: Breach;
  /** The steps at which any trial shows it. */
  steps: string[];
  /** The suite's trials of the same input. */
  trials: Pick<Trial, 'plan' | 'verdict' | 'outcome' | 'compensations'>[];
}

export interface Advice {
  /** The usual cause. It says so if the evidence fits more than one. */
  why: string;
  fix: string;
}

export interface Explanation extends Advice {
  /** What was left, as the last step of the story. */
  result: string;
  /** The activity whose line in the workflow is the place to start. */
  activity?: string;
  missingUndos?: string[];
}

/** A breach's cause is a word, and for some the name of a step after a slash. */
export function causeOf({ cause, step }: Breach): [kind: string, name: string] {
  const [kind, ...name] = cause.split('/');
  return [kind!, step ?? name.join('/')];
}

/** The faults that met their points, each where it first did. */
export function struck(journal: Journal): Fault[] {
  return [...groupBy(accountOf(journal).faults, ({ index }) => `${index}`).values()].map(([first]) => first);
}

export function faultOf(journal: Journal, ...kinds: string[]): Fault | undefined {
  return struck(journal).find(({ kind }) => kinds.includes(kind));
}

export function wasFaulted(journal: Journal, attempt: Point): boolean {
  return accountOf(journal).faults.some(({ at }) => sameAttempt(at, attempt));
}

/** The activity on which the last fault landed. */
export function faultedActivity(journal: Journal): string | undefined {
  return struck(journal).findLast(({ at }) => !at.event)?.at.activity;
}

export function operationsOf(journal: Journal, activity: string): Operation[] {
  return accountOf(journal).byActivity.get(activity) ?? [];
}

export function startsOf(journal: Journal, activity: string): EntryOf<'attempt-started'>[] {
  return attemptsOf(operationsOf(journal, activity)).flatMap(({ started }) => started ?? []);
}

/** How the activity's newest attempt ended. An older one may have ended later. */
export function lastEnd(journal: Journal, activity: string): EntryOf<'attempt-ended'> | undefined {
  return operationsOf(journal, activity)
    .map(lastAttempt)
    .sort((a, b) => a.place - b.place)
    .at(-1)?.ended;
}

/** The activities that failed for good, in the order that they began. */
export function failedActivities(journal: Journal): string[] {
  return [...accountOf(journal).byActivity.keys()].filter(
    (activity) => (lastEnd(journal, activity)?.result ?? 'ok') !== 'ok',
  );
}

/** The compensation to speak of: one that let the step down, or else one that ran. */
export function undoOf(journal: Journal, step: string): string {
  const undos = undosOf(journal.steps, step);
  const endOf = (undo: string): string => lastEnd(journal, undo)?.result ?? 'none';
  const needsAll = Array.isArray(journal.steps[step]);
  const undo = undos.find((each) => (needsAll ? endOf(each) !== 'ok' : endOf(each) !== 'none'));
  return (
    undo ??
    undos.find((each) => effectsOf(operationsOf(journal, each)).length === 0) ??
    undos[0] ??
    'its compensation'
  );
}

/** Whether the workflow scheduled each before the other had ended. */
export function sideBySide(journal: Journal, one: string, other: string): boolean {
  const without = (activity: string, earlier: string): boolean =>
    operationsOf(journal, activity)[0]?.follows.includes(earlier) === false;
  return one !== other && without(one, other) && without(other, one);
}

/** An error's text, short enough to quote in a sentence. */
export function quoted(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `"${line.length > 200 ? `${line.slice(0, 200)}...` : line}"`;
}
