import { poll } from '../../core/wait.js';
import { HANG_TIMEOUT_MS, type CallKind } from '../fault-kind.js';
import { down } from './down.js';

const HOUR_MS = 3_600_000;

/** Holds a request, turns the retries away, and delivers it once its compensation has ended. */
export const lateEffect: CallKind = {
  name: 'late-effect',
  description:
    'A request is held up until its step has failed and been undone, and then reaches the service.',
  target: 'call',
  variants: ({ type, role }) => (type === 'http' && role === 'step' ? [{}] : []),
  unknownOutcome: () => true,
  decisive: true,
  persists: true,
  timeoutMs: HANG_TIMEOUT_MS,
  async inject(context) {
    // Only the late delivery counts as this fault's symptom.
    if (context.at.attempt > context.fault.at.attempt) return down.inject({ ...context, fired: () => {} });

    const { link } = await context.connection();
    const { trace } = link.tap;
    link.tap.holdOpen = true;
    const deliver = await link.addToxic('upstream', {
      type: 'latency',
      attributes: { latency: HOUR_MS, jitter: 0 },
    });

    context.later(() => context.skipWait());

    const { undo } = context;
    const undone = context.until(
      (entry) => entry.type === 'attempt-ran' && entry.at.activity === undo && entry.result === 'ok',
    );
    context.later(async () => {
      const after = (await undone) ? `${undo} had ended` : 'the saga had ended';
      const held = trace.received.bytes === 0;
      await deliver();
      // Its answer shows that the service has dealt with it, so the ledger can be read.
      if (held && (await poll(15_000, () => trace.sent.bytes > 0)))
        context.fired(`the request arrived after ${after}`);
    });
  },
};
