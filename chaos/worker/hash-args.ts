import { hash } from 'node:crypto';
import { TRIAL_IDS } from '../core/plan.js';

const SHARED_IDS = /s00[0-9a-f]{12}/g;

/** Hashes the text of an activity's arguments, so that they are equal in two trials that differ only by identity. */
export function hashArgs(text: string, trial?: string): string {
  let masked = text.replace(TRIAL_IDS, ':id').replace(SHARED_IDS, ':shared');
  if (trial) {
    // A suite makes a UUID from the identity's digits, and a number from the first of them, as `init` does.
    const number = new RegExp(`\\b${parseInt(trial.slice(1, 8), 16)}\\b`, 'g');
    masked = masked.replaceAll(trial.slice(1), ':id').replace(number, ':id');
  }
  return hash('sha256', masked).slice(0, 16);
}
