import { setImmediate as settled } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { OwnWorkers } from '../../dist/chaos/run/simulation/own-workers.js';

test('a backlog of trials gets more workers only once the simulator is idle', async () => {
  const workers = new OwnWorkers();
  let [started, endSimulation] = [0, undefined];
  const simulation = workers.beside(() => new Promise((resolve) => (endSimulation = resolve)));
  for (let trial = 0; trial < 20; trial++) void workers.run(() => new Promise(() => started++));
  await settled();
  expect(started).toBe(2);

  endSimulation();
  await simulation;
  await settled();
  expect(started).toBe(5);
});
