import { expect, test } from 'vitest';
import { deferred } from '../../dist/chaos/core/wait.js';
import { JobQueue } from '../../dist/chaos/run/scheduler/job-queue.js';
import { Capacity } from '../../dist/chaos/run/simulation/capacity.js';
import { LocalScheduler } from '../../dist/chaos/run/simulation/local-scheduler.js';

const drawing = (jobs) => () => jobs.shift();

/** Starts all that the queue allows, and ends the oldest, until none is left. Returns what ran at each moment. */
async function moments(kinds, concurrency) {
  const jobs = [...kinds].map((kind, index) => ({
    index,
    kind,
    alone: kind === 'a',
    exclusive: kind === 'x',
  }));
  const queue = new JobQueue(drawing(jobs), concurrency, async () => true);
  const seen = [];
  for (;;) {
    while (queue.take());
    const [oldest] = queue.running;
    if (!oldest) return seen;
    seen.push([...queue.running].map(({ kind, elsewhere }) => (elsewhere ? 'e' : kind)).join(''));
    await queue.run(oldest);
  }
}

test('a job that has to run by itself waits for the others, and none starts beside it', async () => {
  expect(await moments('sxsxs', { shared: 2 })).toEqual(['ss', 'ss', 's', 'x', 'x']);
});

test('each further event path takes one such job, beside any other', async () => {
  const paths = () => 1;
  expect(await moments('sxsxsx', { shared: 2, paths })).toEqual(['sse', 'ses', 'es', 'se', 'ex', 'x']);
  expect(await moments('xx', { shared: 2, paths })).toEqual(['xe', 'e']);
});

test('jobs for workers of their own hold up no other, and a few of them get one worker', async () => {
  expect(await moments('aass', { shared: 2, alone: 4 })).toEqual(['ass', 'ssa', 'sa', 'a']);
  expect((await moments('a'.repeat(40), { shared: 2, alone: 4 }))[0]).toBe('aaaa');
});

test('jobs that run one at a time keep their order', async () => {
  expect(await moments('sxas', { shared: 1, alone: 1 })).toEqual(['s', 'x', 'a', 's']);
});

/** Two trials of `costMs` each, and then 20 that wait and cost nothing yet. Returns how many of those ran at once. */
async function mostAtOnce(costMs, isLastToStart) {
  let cpuMs = 0;
  const scheduler = new LocalScheduler({ shared: 4 }, 256, new Capacity(async () => cpuMs));
  const jobs = (length) => Array.from({ length }, (_, index) => ({ index, plan: index }));
  for (const job of jobs(2))
    await scheduler.run(drawing([job]), { shared: 4 }, async () => (cpuMs += costMs) >= 0);

  let [running, most] = [0, 0];
  const woken = deferred();
  await scheduler.run(drawing(jobs(20)), { shared: 4 }, async ({ index }) => {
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
