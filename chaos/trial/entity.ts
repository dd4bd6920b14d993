// An entity is a workflow that stays open, such as an account or a subscription. Its trial ends when it is at rest.
import { TIMERS_THAT_RECUR } from '../core/trial-memo.js';
import type { Suite } from '../suite/suite.js';
import type { Rest } from './engine.js';

/** A shorter timer may fire before an engine has looked, so the engines would count it differently. */
const SHORTEST_MS = 1000;

export interface Idle {
  /** How long its next timer has to go, if it has one. */
  timerMs?: number;
  timersPassed: number;
  /** The suite's `interact` has returned. Otherwise it waits in `until`. */
  interacted: boolean;
}

const isAlike = (one: number, other: number): boolean =>
  Math.max(one, other) <= 2 * Math.min(one, other) + SHORTEST_MS;

export class EntityWatch {
  /** The timers that it has waited for, by how many had passed before each. */
  private readonly waits = new Map<number, number>();

  /** `usualMs`: the clean trial's `waitsMs`. `isClean`: this trial has no fault. */
  constructor(
    private readonly entity: Exclude<Suite['entity'], false | undefined>,
    private readonly isClean: boolean,
    private readonly usualMs?: number[],
  ) {}

  /** Asked when nothing runs, and no sender has a move to make. */
  rest({ timerMs, timersPassed, interacted }: Idle): Rest | undefined {
    // A fault can keep `until` waiting for good. With none, that is a mistake in the suite.
    const mayEnd = interacted || !this.isClean;
    if (timerMs === undefined) return mayEnd ? { outcome: 'completed', left: [], open: {} } : undefined;
    if (this.entity === true) return undefined;

    // A fault may add a timer, such as a pause before a retry. It is no round, and the work after it is still due.
    const isRound = this.usualMs?.some((ms) => isAlike(ms, timerMs)) ?? timerMs >= SHORTEST_MS;
    if (isRound && !this.waits.has(timersPassed)) this.waits.set(timersPassed, Math.round(timerMs));
    const wanted = this.usualMs?.length ?? this.entity.timers + 1;
    if (!this.waits.has(timersPassed) || this.waits.size < wanted + (interacted ? 0 : TIMERS_THAT_RECUR))
      return undefined;
    return mayEnd
      ? { outcome: 'completed', left: [], open: { waitsMs: [...this.waits.values()] } }
      : undefined;
  }
}
