import { expect, test } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { Capacity } from '../../dist/chaos/run/simulation/capacity.js';
import { LocalScheduler } from '../../dist/chaos/run/simulation/local-scheduler.js';

async function started(count, slow, shared = 4) {
  const jobs = Array.from({ length: count }, (_, index) => ({ index, plan: index }));
  const order = [];
  const scheduler = new LocalScheduler({ shared }, shared, new Capacity(async () => 0), (plan) =>
    slow.includes(plan),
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

/** Two trials of `costMs` each, and then 20 that wait and cost nothing yet. Returns how many of those ran at once. */
async function mostAtOnce(costMs, isLastToStart) {
  let cpuMs = 0;
  const scheduler = new LocalScheduler({ shared: 4 }, 256, new Capacity(async () => cpuMs), () => false);
  const jobs = (length) => Array.from({ length }, (_, index) => ({ index, plan: index }));
  for (const job of jobs(2)) await scheduler.run([job], { shared: 4 }, async () => (cpuMs += costMs) >= 0);

  let [running, most] = [0, 0];
  const woken = deferred();
  await scheduler.run(jobs(20), { shared: 4 }, async ({ index }) => {
    most = Math.max(most, ++running);
    if (isLastToStart(index)) setTimeout(woken.resolve, 200);
    await woken.promise;
    running--;
    return false;
  });
  return most;
}

test('on an idle machine, cheap trials that wait all start', async () => {
  expect(await mostAtOnce(1, (index) => index === 19)).toBe(20);
});

test('on an idle machine, costly trials that wait start no faster than they could end', async () => {
  expect(await mostAtOnce(3_600_000, (index) => index === 4)).toBe(5);
});
