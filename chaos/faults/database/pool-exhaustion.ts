import type { Link } from '../../network/link.js';
import { nextAttempt, type FaultKind } from '../fault-kind.js';

const LATENCY_MS = 3000;

export const poolExhaustion: FaultKind = {
  name: 'pool-exhaustion',
  description: 'Postgres answers slowly, while the activity has more callers than its pool has connections.',
  target: 'worker',
  variants: ({ type, usesPool, retries }) =>
    type === 'before' && usesPool && retries ? [{ side: 'before' }] : [],
  ignoresInput: () => true,
  timeoutMs: 20_000,
  async inject(context) {
    const heals: Promise<() => Promise<void>>[] = [];
    const slow = async (link: Link, proxy?: string): Promise<void> => {
      if (proxy) return;
      heals.push(
        link.addToxic('downstream', { type: 'latency', attributes: { latency: LATENCY_MS, jitter: 0 } }),
      );
      await heals.at(-1);
    };
    const stopSlowing = await context.worker.eachLink(slow);
    context.order('crowd');

    const since = performance.now();
    const ran = context.attemptEnds('attempt-ran');
    const retried = nextAttempt(context);
    context.later(async () => {
      await Promise.race([ran, retried]);
      const tookMs = Math.round(performance.now() - since);
      stopSlowing();
      await Promise.all(heals.map(async (heal) => (await heal)()));

      const entry = await ran;
      if (entry?.poolWasFull && (entry.result !== 'ok' || tookMs >= LATENCY_MS)) {
        context.fired(`${entry.runs} callers filled the pool for ${tookMs} ms`);
      }
      // Seen from outside its worker, a client may turn out to have no pool that a crowd can fill.
      if (entry?.poolWasFull === false) context.unreachable();
    });
  },
};
