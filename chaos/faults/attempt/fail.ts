import { edges, onceAndOutage, type FaultKind } from '../fault-kind.js';
import { injectFailure } from './injected-failure.js';

/** A failure that may be retried, before the activity's code runs or after its effect. */
export const fail: FaultKind = {
  name: 'fail',
  target: 'attempt',
  variants: (place) => edges(place).flatMap((variant) => onceAndOutage(place, variant)),
  unknownOutcome: ({ side }) => side === 'after',
  failsStep: ({ side, outage }, { retries }) => side === 'after' && (outage ?? !retries),
  inject: (context) => injectFailure(context, 'fail'),
};
