import { SHORT_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';

/** A worker passes an attempt's first heartbeat on at once, and keeps later ones back for a while. */
export const heartbeatKill: FaultKind = {
  name: 'heartbeat-kill',
  description:
    "The worker's process is killed at a heartbeat, and the retry resumes from that heartbeat or from an earlier one.",
  target: 'heartbeat',
  variants: ({ type, retries }) =>
    type === 'heartbeat' && retries ? [{ mode: 'recorded' }, { mode: 'throttled' }] : [],
  unknownOutcome: () => true,
  timeoutMs: SHORT_TIMEOUT_MS,
  async inject(context) {
    const { nth = 1 } = context.at;
    context.resumeFrom(context.fault.mode === 'recorded' ? nth : Math.min(1, nth - 1));
    await context.worker.kill();
    context.fired('the worker process died of SIGKILL');
    context.later(() => context.worker.start());
  },
};
