import { expect, test, vi } from 'vitest';
import { kindOf } from '../../dist/chaos/faults/kinds.js';

const flow = (at, more) => ({ bytes: 200, chunks: 1, firstAt: at, lastAt: at, ...more });

/** Whether the kind takes the service's end of a request, sent at time 0, for its symptom. */
async function fires(kind, service, unreachable) {
  const tasks = [];
  const fired = vi.fn();
  const caller = { sent: flow(0), received: flow(1000), closed: { at: 1000, by: 'self' } };
  const trace = { received: flow(1), sent: flow(999), closed: { at: 1001, by: 'peer' }, ...service };
  const connection = {
    link: { addToxic() {}, tap: { trace } },
    ended: Promise.resolve(),
    traced: Promise.resolve(caller),
  };
  const context = {
    fault: { side: 'request' },
    connection: () => connection,
    later: (task) => tasks.push(task()),
    fired,
    unreachable,
  };
  await kindOf({ kind }).inject(context);
  await Promise.all(tasks);
  return fired.mock.calls.length > 0;
}

test.each([
  ['latency', { received: flow(200) }],
  ['bandwidth', { received: flow(100) }],
  ['slicer', { received: flow(1, { chunks: 8 }) }],
  ['slow-close', { closed: { at: 1300, by: 'peer' } }],
])('%s fires on its symptom, and not on a healthy call', async (kind, service) => {
  expect([await fires(kind, service), await fires(kind, {})]).toEqual([true, false]);
});

test('slow-close has nothing to hit if the service hangs up by itself', async () => {
  const unreachable = vi.fn();
  const fired = await fires('slow-close', { closed: { at: 999, by: 'self' } }, unreachable);
  expect([fired, unreachable.mock.calls.length]).toEqual([false, 1]);
});
