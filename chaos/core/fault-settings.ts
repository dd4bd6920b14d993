import type { Point } from './plan.js';
import { matchesAny } from './wildcard.js';

/** How a service words a reply that a clean trial never shows. */
export interface ReplyWords {
  /** The name of the reply's status, or of its list of failed entries. */
  field?: string;
  /** The status of a write that is still under way. @default 'pending' */
  pending?: string;
  /** The status of a write or an entry that has failed. @default 'failed' */
  failed?: string;
  /** What the list of failed entries holds: `entry` for the entry as it was sent, `index`, or one of its fields. */
  listed?: string;
}

/** On, off, or on for some calls, activities or messages. `*` stands for any text, and the first name that fits counts. */
export type FaultSetting = boolean | string[] | Record<string, boolean | ReplyWords>;

/** By the kind's name. */
export type Switches = Record<string, FaultSetting>;

/** Gives nothing if the setting leaves the point out. */
export function wordsAt(setting: FaultSetting, { activity, call }: Point): ReplyWords | undefined {
  const fits = (names: string | string[]): boolean =>
    matchesAny(names, activity) || (call !== undefined && matchesAny(names, call));
  const own =
    typeof setting === 'boolean'
      ? setting
      : Array.isArray(setting)
        ? fits(setting)
        : Object.entries(setting).find(([name]) => fits(name))?.[1];
  return own === true ? {} : own || undefined;
}
