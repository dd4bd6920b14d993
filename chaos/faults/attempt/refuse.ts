import type { FaultKind } from '../fault-kind.js';
import { injectFailure } from './injected-failure.js';

/** A failure that is not retried, and has no effect. */
export const refuse: FaultKind = {
  name: 'refuse',
  target: 'attempt',
  variants: ({ type, role }) => (type === 'before' && role !== 'other' ? [{ side: 'before' }] : []),
  failsStep: () => true,
  decisive: true,
  optIn: ({ role }) => role === 'compensation',
  inject: (context) => injectFailure(context, 'refuse'),
};
