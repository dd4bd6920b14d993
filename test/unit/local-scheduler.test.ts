import { expect, test } from 'vitest';
import { LocalScheduler } from '../../dist/chaos/run/simulation/local-scheduler.js';

async function started(count, slow, shared = 4) {
  const jobs = Array.from({ length: count }, (_, index) => ({ index, plan: index }));
  const order = [];
  const scheduler = new LocalScheduler(
    { shared },
    shared,
    async () => {},
    (plan) => slow.includes(plan),
  );
  await scheduler.run(jobs, { shared }, async ({ index }) => order.push(index) > 0);
  return order;
}

test('a slow trial starts in the first quarter of its own batch, and the others keep their order', async () => {
  const order = await started(1000, [498, 998]);
  expect([order.indexOf(498), order.indexOf(998)]).toEqual([125, 625]);
  expect(order.filter((index) => index % 500 !== 498)).toEqual(
    [...Array(1000).keys()].filter((index) => index % 500 !== 498),
  );
});

test('trials that run one at a time keep their order', async () => {
  expect(await started(8, [7], 1)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});
