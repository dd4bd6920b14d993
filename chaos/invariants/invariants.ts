import type { Suite } from '../suite/suite.js';
import { alive } from './alive.js';
import { atomic } from './atomic.js';
import { budget } from './budget.js';
import { compensationOrder } from './compensation-order.js';
import { delivered } from './delivered.js';
import { honest } from './honest.js';
import type { Invariant } from './invariant.js';
import { noLateEffect } from './no-late-effect.js';
import { noLeak } from './no-leak.js';
import { once } from './once.js';
import { ordered } from './ordered.js';
import { ownInvariant } from './own.js';
import { recovers } from './recovers.js';
import { replays } from './replays.js';
import { terminates } from './terminates.js';
import { validInput } from './valid-input.js';

/** Each comes after those that can account for its violations. */
export const INVARIANTS: Invariant[] = [
  alive,
  noLeak,
  replays,
  terminates,
  once,
  noLateEffect,
  atomic,
  honest,
  compensationOrder,
  ordered,
  delivered,
  validInput,
  budget,
  recovers,
];

/** Those that the suite wants, and gives something to read; and its own. */
export function invariantsFor(suite: Suite): Invariant[] {
  return [
    ...INVARIANTS.filter(
      ({ name, optIn, needs }) =>
        (suite.checks?.[name] ?? !optIn) && (needs?.some((key) => !!suite[key]) ?? true),
    ),
    ...Object.keys(suite.invariants ?? {}).map(ownInvariant),
  ];
}
