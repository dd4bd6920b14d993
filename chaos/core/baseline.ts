/**
 * The outline of a result. For a hash of each field's path, it has `true`, `false`, `nothing`, a hash of the field's
 * words, or else `something`.
 */
export type Returned = Record<string, string>;

/** For each activity: how often the workflow scheduled it, and how many of those ended well. */
export type Schedulings = Record<string, { all: number; ok: number }>;

/** How often an activity changed one thing, over all the clean trials of an input. */
export interface UsualThing {
  basis: 'store' | 'stand-in' | 'wire' | 'unseen';
  least: number;
  most: number;
  /** The most that one scheduling did. */
  each: number;
  /** The call that changed it. */
  call?: string;
  /** A hash of what was sent, unless that differs from trial to trial. */
  content?: string;
  /** Hashes of the ids in the replies. */
  ids?: string[];
  /** For a number in a store: by how much it moved. */
  amount?: number;
}

export type UsualThings = Record<string, UsualThing>;

/** What the clean trials of the same input did. */
export interface Baseline {
  outcome: string;
  /** The steps that had an effect. A ledger's are here once for each of their operations. */
  done: string[];
  /** Those of them that it undid although it completed, as it does a lock. */
  undone?: string[];
  /** By activity, for those that are in no ledger. */
  things?: Record<string, UsualThings>;
  /** By compensation: what all of its results had in common. */
  returned?: Record<string, Returned>;
  deadLettered?: string[];
  committed?: string[];
  schedulings?: Schedulings;
  /** The most calls of one name in one attempt, by `<activity> <call>`. */
  calls?: Record<string, number>;
  /** The longest attempt of each activity. */
  durationsMs: Record<string, number>;
  /** The activities that needed a retry. */
  polls?: string[];
  /** Those at which the saga turned back in one clean trial, and not in another. */
  erratic?: string[];
  /** The steps at which it turned back. */
  turnedAt?: string[];
  /** How many timers fired. */
  timers?: number;
  /** The timers that an entity waited for, up to the one at which it was left. */
  waitsMs?: number[];
  /** `timers` fired before the last was answered. `gapMs`: the longest that one came after an attempt's start. */
  messages?: { accepted: number; timers: number; gapMs: number };
  /** For a trial with a deploy: how the two versions' clean trials differ, and what each activity writes in both alike. */
  deploy?: { from: string; writes: Record<string, string> } & Record<
    'added' | 'removed' | 'newArguments',
    string[]
  >;
}
