import { poll } from '../../core/wait.js';
import { HANG_TIMEOUT_MS, type FaultKind } from '../fault-kind.js';
import { down } from './down.js';

const HOUR_MS = 3_600_000;

/** Holds a request, turns the retries away, and delivers it once its compensation has ended. */
export const lateEffect: FaultKind = {
  name: 'late-effect',
  variants: ({ type, role }) => (type === 'http' && role === 'step' ? [{}] : []),
  unknownOutcome: () => true,
  decisive: true,
  persists: true,
  needs: 'effects',
  timeoutMs: HANG_TIMEOUT_MS,
  async strike(hit) {
    // Only the late delivery counts as this fault's symptom.
    if (hit.at.attempt > hit.fault.at.attempt) return down.strike!({ ...hit, fired: () => {} });

    const { link } = await hit.wire();
    const { trace } = link.tap;
    link.tap.holdOpen = true;
    const deliver = await link.addToxic('upstream', {
      type: 'latency',
      attributes: { latency: HOUR_MS, jitter: 0 },
    });

    const undo = hit.steps[hit.at.activity];
    const undone = hit.until(
      (entry) => entry.type === 'attempt-ran' && entry.at.activity === undo && entry.result === 'ok',
    );
    hit.later(async () => {
      const after = (await undone) ? `${undo} had ended` : 'the saga had ended';
      const held = trace.received.bytes === 0;
      await deliver();
      // Its answer shows that the service has dealt with it, so the ledger can be read.
      if (held && (await poll(15_000, () => trace.sent.bytes > 0)))
        hit.fired(`the request arrived after ${after}`);
    });
  },
};
