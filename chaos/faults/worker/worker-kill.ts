import { edges, SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

/** SIGKILL before an attempt, after it, or during it: between two calls, with a transaction still open. */
export const workerKill: FaultKind = {
  name: 'worker-kill',
  description: "The worker's process is killed before, during or after an attempt.",
  target: 'worker',
  variants: (place) => (place.midway && (place.type === 'http' || place.commits) ? [{}] : edges(place)),
  unknownOutcome: ({ side }) => side !== 'before',
  // A kill after the attempt loses all that the worker remembers, and has the attempt repeated.
  ignoresInput: ({ side }) => side !== 'after',
  timeoutMs: SHORT_TIMEOUT_MS,
  async inject(context) {
    await context.worker.kill();
    context.fired('the worker process died of SIGKILL');
    context.later(() => context.worker.start());
  },
};
