import type { FaultKind } from '../fault-kind.js';

export const runTwice: FaultKind = {
  name: 'run-twice',
  description: "An activity's code runs twice in a row, as when Temporal never hears of the first run.",
  target: 'attempt',
  // With one attempt allowed, Temporal never runs it again.
  variants: ({ type, retries }) => (type === 'before' && retries ? [{ side: 'before' }] : []),
  unknownOutcome: () => true,
  inject(context) {
    context.order('run-twice');
    const ran = context.attemptEnds('attempt-ran');
    context.later(async () => (await ran)?.runs === 2 && context.fired('the activity ran twice'));
  },
};
