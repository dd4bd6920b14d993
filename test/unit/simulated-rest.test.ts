// The suite's `interact` is waiting for a query that gets no answer.
import { expect, test } from 'vitest';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { awaitRest } from '../../dist/chaos/engines/simulated/await-rest.js';
import { VirtualClock } from '../../dist/chaos/engines/simulated/virtual-clock.js';

const never = () => new Promise(() => {});

function trial() {
  const [recorder, clock] = [new Recorder(), new VirtualClock(() => {})];
  const workflows = { busy: false, find: () => ({ open: true }) };
  const watched = { recorder, clock, workflows, worker: { start: async () => {} }, changed: never };
  const checks = { holding: () => false, mayPassTime: never, stuck: () => undefined };
  return {
    clock,
    rest: () => awaitRest(watched, checks),
    decline: () => recorder.add({ type: 'disturbed', reason: 'a workflow task failed' }),
  };
}

test('a trial that the simulator declines comes to an end', async () => {
  const { rest, decline } = trial();
  const resting = rest();
  decline();
  expect(await resting).toBeUndefined();
});

test("the back-off before a retried workflow's first task is skipped", async () => {
  const { clock, rest, decline } = trial();
  const DAY_MS = 86_400_000;
  clock.set({ kind: 'wait', at: clock.now + DAY_MS, fire: decline });
  await rest();
  expect(Math.round(clock.skippedMs / DAY_MS)).toBe(1);
});
