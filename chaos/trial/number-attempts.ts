// Where an attempt stands among a trial's earlier ones.
import type { AttemptInfo } from '../core/attempt.js';
import type { Journal } from '../core/journal.js';
import type { Point } from '../core/plan.js';
import { CHILD } from '../core/trial-memo.js';
import type { LiveAttempt } from './engine.js';

/** What the trial calls an attempt: the tool that it runs, if the suite's `tools` say where that is named. */
export function nameOf(
  { activity, words }: Pick<AttemptInfo, 'activity' | 'words'>,
  tools: Record<string, string> = {},
): string {
  return (Object.hasOwn(tools, activity) && words?.[tools[activity]!]) || activity;
}

/** The place of the argument that names a tool which the model has asked for, in an activity of another name. */
export function toolArgument(
  { activity, words = {} }: AttemptInfo,
  journal: Pick<Journal, 'entries'>,
): string | undefined {
  const last = journal.entries.findLast((entry) => entry.type === 'exchange' && entry.model);
  const tool = last?.type === 'exchange' && last.tool;
  return tool && tool !== activity ? Object.keys(words).find((place) => words[place] === tool) : undefined;
}

/** Counted here, because a reset or a lost workflow task makes Temporal's own numbers start again. */
export function nextPoint(earlier: LiveAttempt[], activity: string, retried?: LiveAttempt): Point {
  if (retried) return { ...retried.at, attempt: retried.at.attempt + 1 };
  const occurrences = earlier.filter(({ at }) => at.activity === activity).map(({ at }) => at.occurrence);
  return { activity, occurrence: Math.max(0, ...occurrences) + 1, attempt: 1 };
}

/** Its `follows`, with each child's activities in the place of that child, and the tools in the place of what ran them. */
export function followsOf(earlier: LiveAttempt[], { follows }: AttemptInfo): string[] {
  const ofChild = (name: string): string[] =>
    earlier.flatMap(({ at, info }) =>
      CHILD + info.workflowType === name ? [at.activity, ...info.follows] : [],
    );
  const tools = earlier.filter(({ at, info, open }) => at.activity !== info.activity && !open);
  if (tools.length === 0 && !follows.some((name) => name.startsWith(CHILD))) return [...new Set(follows)];
  const ofActivity = (name: string): string[] => {
    const own = tools.flatMap(({ at, info }) => (info.activity === name ? at.activity : []));
    return own.length > 0 ? own : [name];
  };
  return [...new Set(follows.flatMap((name) => (name.startsWith(CHILD) ? ofChild(name) : ofActivity(name))))];
}
