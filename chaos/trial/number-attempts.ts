// Where an attempt stands among a trial's earlier ones.
import type { AttemptInfo } from '../core/attempt.js';
import type { Point } from '../core/plan.js';
import { CHILD } from '../core/trial-memo.js';
import type { LiveAttempt } from './engine.js';

/** Counted here, because a reset or a lost workflow task makes Temporal's own numbers start again. */
export function nextPoint(earlier: LiveAttempt[], { activity }: AttemptInfo, retried?: LiveAttempt): Point {
  if (retried) return { ...retried.at, attempt: retried.at.attempt + 1 };
  const occurrences = earlier.flatMap(({ at }) => (at.activity === activity ? at.occurrence : []));
  return { activity, occurrence: Math.max(0, ...occurrences) + 1, attempt: 1 };
}

/** Its `follows`, with each child's activities in the place of that child. */
export function followsOf(earlier: LiveAttempt[], { follows }: AttemptInfo): string[] {
  const ofChild = (name: string): string[] =>
    earlier.flatMap(({ info }) =>
      CHILD + info.workflowType === name ? [info.activity, ...info.follows] : [],
    );
  return [...new Set(follows.flatMap((name) => (name.startsWith(CHILD) ? ofChild(name) : name)))];
}
