import type { Place } from './fault-kind.js';
import { FAULT_KINDS } from './kinds.js';
import { REPLY_FORMS } from './reply/reply-faults.js';

const ANY_CALL: Place = {
  at: { activity: '', occurrence: 1, attempt: 1 },
  type: 'http',
  role: 'other',
  succeeded: true,
  retries: false,
  usesPool: false,
  fits: [...REPLY_FORMS.keys()],
};

/** The kinds that hit one HTTP call and nothing else, each with its forms. */
export const LOAD_KINDS = new Map(
  FAULT_KINDS.flatMap(({ name, variants, target, endless }) =>
    target !== 'call' || endless || variants(ANY_CALL).length === 0
      ? []
      : [[name, variants(ANY_CALL)] as const],
  ),
);
