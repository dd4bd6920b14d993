import { edges, SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

/** SIGKILL before an attempt, after it, or during it: between two calls, with a transaction still open. */
export const workerKill: FaultKind = {
  name: 'worker-kill',
  variants: (place) => (place.midway && (place.type === 'http' || place.commits) ? [{}] : edges(place)),
  unknownOutcome: ({ side }) => side !== 'before',
  alone: true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async strike(hit) {
    await hit.worker.kill();
    hit.fired('the worker process died of SIGKILL');
    hit.later(() => hit.worker.start());
  },
};
