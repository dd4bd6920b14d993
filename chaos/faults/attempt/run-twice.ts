import type { FaultKind } from '../fault-kind.js';

/** The activity's code runs twice in a row, as it does when Temporal never hears of the first time. */
export const runTwice: FaultKind = {
  name: 'run-twice',
  // With one attempt allowed, Temporal never runs it again.
  variants: ({ type, retries }) => (type === 'before' && retries ? [{ side: 'before' }] : []),
  unknownOutcome: () => true,
  strike(hit) {
    hit.order('run-twice');
    const ran = hit.attemptEnds('attempt-ran');
    hit.later(async () => (await ran)?.runs === 2 && hit.fired('the activity ran twice'));
  },
};
