import { edges, onceAndOutage, type FaultKind } from '../fault-kind.js';
import { injectFailure } from './injected-failure.js';

export const fail: FaultKind = {
  name: 'fail',
  description:
    "An attempt fails with an error that Temporal may retry, before the activity's code runs or after it has run.",
  target: 'attempt',
  variants: (place) => edges(place).flatMap((variant) => onceAndOutage(place, variant)),
  unknownOutcome: ({ side }) => side === 'after',
  failsStep: ({ side, outage }, { retries }) => side === 'after' && (outage ?? !retries),
  inject: (context) => injectFailure(context, 'fail'),
};
