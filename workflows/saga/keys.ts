import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type { Budget } from '../agent/allowance.js';

export type Direction = 'forward' | 'back';

/** The second argument of every step and compensation. */
export interface StepContext {
  /** This call's idempotency key. Retries and resets leave it as it is, and a new start has another. */
  key: string;
  /** The step's key. A compensation finds what to undo by it, as the step's reply may have been lost. */
  stepKey: string;
  /** For a step of a saga that has a budget: what is left of it. The step's events carry it on. */
  budget?: Budget;
}

/** Hashes a JSON array, so that no choice of names makes two chains read alike. */
export function hashChain(...chain: unknown[]): string {
  return bytesToHex(sha256(utf8ToBytes(JSON.stringify(chain))));
}

export function stepContext(parent: string, agent: string, step: string, direction: Direction): StepContext {
  return {
    key: hashChain(parent, agent, step, direction),
    stepKey: hashChain(parent, agent, step, 'forward'),
  };
}
