import { randomBytes } from 'node:crypto';

/** A trial's identity, which `TRIAL_IDS` finds in any text. */
export const newTrialId = (): string => `t${randomBytes(6).toString('hex')}`;
