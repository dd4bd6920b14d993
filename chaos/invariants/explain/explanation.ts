import { groupBy } from '../../core/group-by.js';
import { entriesOf, type EntryOf, type Journal } from '../../core/journal.js';
import { sameAttempt, type Fault, type Point } from '../../core/plan.js';
import type { Trial } from '../../core/trial.js';
import type { Breach } from '../../core/verdict.js';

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
  return [...groupBy(entriesOf(journal, 'fault-struck'), ({ fault }) => `${fault}`).values()].map(
    ([{ fault, at }]) => ({ ...journal.plan.faults[fault]!, at }),
  );
}

export function faultOf(journal: Journal, ...kinds: string[]): Fault | undefined {
  return struck(journal).find(({ kind }) => kinds.includes(kind));
}

export function wasFaulted(journal: Journal, attempt: Point): boolean {
  return entriesOf(journal, 'fault-struck').some(({ at }) => sameAttempt(at, attempt));
}

/** The activity on which the last fault landed. */
export function faultedActivity(journal: Journal): string | undefined {
  return struck(journal).findLast(({ at }) => !at.event)?.at.activity;
}

export function startsOf(journal: Journal, activity: string): EntryOf<'attempt-started'>[] {
  return entriesOf(journal, 'attempt-started').filter(({ at }) => at.activity === activity);
}

/** How the activity's newest attempt ended. An older one may have ended later. */
export function lastEnd(journal: Journal, activity: string): EntryOf<'attempt-ended'> | undefined {
  const last = startsOf(journal, activity).at(-1);
  return last && entriesOf(journal, 'attempt-ended').find(({ at }) => sameAttempt(at, last.at));
}

/** The activities that failed for good, in the order that they began. */
export function failedActivities(journal: Journal): string[] {
  const all = new Set(entriesOf(journal, 'attempt-started').map(({ at }) => at.activity));
  return [...all].filter((activity) => (lastEnd(journal, activity)?.result ?? 'ok') !== 'ok');
}

/** Whether the workflow scheduled each before the other had ended. */
export function sideBySide(journal: Journal, one: string, other: string): boolean {
  const without = (activity: string, earlier: string): boolean =>
    startsOf(journal, activity)[0]?.follows.includes(earlier) === false;
  return one !== other && without(one, other) && without(other, one);
}

/** An error's text, short enough to quote in a sentence. */
export function quoted(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `"${line.length > 200 ? `${line.slice(0, 200)}...` : line}"`;
}
