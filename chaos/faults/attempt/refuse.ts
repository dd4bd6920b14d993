import type { FaultKind } from '../fault-kind.js';
import { injectFailure } from './injected-failure.js';

export const refuse: FaultKind = {
  name: 'refuse',
  description: 'An activity fails for good before its code runs, as when a card is declined.',
  target: 'attempt',
  variants: ({ type, role }) => (type === 'before' && role !== 'other' ? [{ side: 'before' }] : []),
  failsStep: () => true,
  decisive: true,
  optIn: ({ role }) => role === 'compensation',
  inject: (context) => injectFailure(context, 'refuse'),
};
