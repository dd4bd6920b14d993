import { expect, test } from 'vitest';
import { RunningSuite } from '../../dist/chaos/suite/running-suite.js';
import { isFixed } from '../../dist/chaos/trial/stores/fixed-input.js';
import { StoreWatch } from '../../dist/chaos/trial/stores/store-watch.js';

let made = 0;
const seeded = new Set();

test.each([
  ['fixed ids', true, () => [{ post: 'p1' }]],
  ['no arguments', true, () => []],
  [
    'fixed ids and a time',
    true,
    () => ['p1', new Date(1e12 + ++made), 1.7e12 + made, new Date(1e12 + made).toISOString()],
  ],
  [
    'a row that can be inserted only once',
    true,
    () => (seeded.has('p1') ? expect.fail() : [seeded.add('p1').size]),
  ],
  ["the trial's identity", false, (trial) => [{ posts: new Map([['a', `post-${trial}`]]) }]],
  ['the shared identity', false, (trial, world, shared) => [shared]],
  ['a number made from the identity', false, (trial) => [parseInt(trial.slice(1, 8), 16)]],
  ['the id of a new row', false, () => [++made]],
  ['an identity in its signal', false, () => [], { signal: 'add', signalArgs: (trial) => [trial] }],
  ['an error', false, () => expect.fail()],
])('an input with %s is fixed: %s', async (_, expected, args, start) => {
  const suite = new RunningSuite(
    { source: 'posts', definition: { start }, inputs: { default: { args } } },
    {},
  );
  expect(await isFixed({ suite, stores: new StoreWatch(() => true) }, 'default')).toBe(expected);
});
