// A producer whose database was restored gives a subject's numbers out again. So the order goes by stamps, which only
// grow, wherever the event and the last one of its subject both have them.
import type { Standing } from './inbox-store.js';
import type { Message } from './message.js';

/**
 * `next`: it becomes the last of its subject. `overtaken`: a later event has been applied. `renumbered`: its number
 * was used, and nothing says whether that event was earlier or later. `unordered`: it has no number.
 */
export type Place = 'early' | 'next' | 'overtaken' | 'renumbered' | 'unordered';

export function placeOf({ sequence, stamps }: Message, standing: Standing, joinMidway = false): Place {
  const { last, lastStamp, firstKept, behindKept } = standing;
  if (sequence === 0) return 'unordered';
  if (behindKept) return 'early';
  if (stamps && lastStamp !== null) {
    if (stamps.own <= lastStamp) return 'overtaken';
    return stamps.previous > lastStamp ? 'early' : 'next';
  }
  const next = last === null ? (joinMidway ? Math.min(sequence, firstKept ?? sequence) : 1) : last + 1;
  if (sequence >= next) return sequence > next ? 'early' : 'next';
  // One that began at number 1 has seen every event up to the last, so a new one is a restored producer's.
  return joinMidway ? 'overtaken' : 'renumbered';
}

/** An event that was made after all those whose ids were pruned is no copy, but comes from a restored producer. */
export function isForgottenCopy(
  { sequence, event }: Message,
  { prunedThrough, prunedBefore, failed }: Standing,
): boolean {
  if (typeof event === 'string' || failed || sequence > (prunedThrough ?? 0)) return false;
  return !(typeof event.time === 'string' && Date.parse(event.time) > prunedBefore!);
}
