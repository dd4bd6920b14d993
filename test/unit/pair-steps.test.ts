import { expect, test } from 'vitest';
import { inputCodes } from '../../dist/chaos/init/inputs.js';
import { outcomeCode } from '../../dist/chaos/init/outcome.js';
import { pairByName, pairSteps } from '../../dist/chaos/init/pair-steps.js';

/** `{ a: 'x y' }`: when `a` fails, `x` and `y` run. `null`: the saga goes on. */
const observed = (responses, unseen = []) => ({
  failures: Object.entries(responses).map(([activity, text]) => ({
    activity,
    tolerated: text === null,
    response: text?.split(' ').filter(Boolean) ?? [],
  })),
  calls: new Map(),
  unseen,
});

test.each([
  ['notes its undos early', { a: 'x', b: 'y x' }, { a: 'x', b: 'y' }],
  ['notes them late', { a: '', b: 'x', c: 'y x' }, { a: 'x', b: 'y', c: null }],
  ['also sends an apology', { a: 'x sendEmail', b: 'y x sendEmail' }, { a: 'x', b: 'y' }],
  ['has one undo for all steps', { a: '', b: 'x', c: 'x x' }, { a: 'x', b: 'x', c: null }],
  ['goes on past a step that fails', { a: '', b: null, c: 'x' }, { a: 'x', b: null, c: null }],
  [
    'has a first step with no undo',
    { open: '', bookCar: 'cancelCar', bookRoom: 'cancelRoom cancelCar' },
    { open: null, bookCar: 'cancelCar', bookRoom: 'cancelRoom' },
  ],
  [
    'runs every undo whatever failed',
    { holdSeat: 'refund releaseSeat', pay: 'refund releaseSeat' },
    { holdSeat: 'releaseSeat', pay: 'refund' },
  ],
])('steps are paired in a saga that %s', (_, responses, steps) => {
  expect(pairSteps(observed(responses)).steps).toEqual(steps);
});

test('a saga that cannot be run is paired by name', () => {
  expect(pairByName(['getQuote', 'reserveStock', 'pay', 'refund', 'releaseStock', 'sendEmail'])).toEqual({
    steps: { reserveStock: 'releaseStock', pay: 'refund', sendEmail: null },
    unpaired: [],
    reads: ['getQuote'],
    harmless: ['sendEmail'],
    byName: ['reserveStock', 'pay'],
  });
});

test.each([
  [
    { status: 'PAID', id: 'a1' },
    { status: 'FAILED', id: 'a2' },
  ],
  [{ success: true }, { success: false, reason: 'no' }],
  [{ receipt: 'r-1' }, { reason: 'no' }],
  ['done', 'rolled back'],
  ['Order completed for t0123456789ab', 'Order failed for t0123456789ac'],
  [true, false],
  [
    { id: 'a', step: 'SHIPPED' },
    { id: 'b', step: 'FAILED' },
  ],
  [
    { id: 'a', reason: null },
    { id: 'b', reason: 'No stock' },
  ],
])('the result %j is told from %j', (good, bad) => {
  const { code } = outcomeCode({ result: good }, [{ result: bad }]);
  const outcome = (0, eval)(code.replace(' as Record<string, unknown>', ''));
  expect([{ result: good }, { result: bad }, { error: new Error() }].map(outcome)).toEqual([
    'completed',
    'compensated',
    'compensated',
  ]);
});

test("an input gets the trial's identity in its own ids, then in its main id, and then in none", () => {
  const order = { customerId: 'cus_9', orderId: '6f1c2a34-1111-4222-8333-444455556666', productId: "it's-1" };
  const inputs = inputCodes([['order', order]], false).map(
    (code) => (0, eval)(`(trial) => ${code}`)('t0123456789ab')[0],
  );
  const orderId = expect.stringMatching(/^[\da-f]{8}-0000-4000-8000-0123456789ab$/);
  expect(inputs).toEqual([
    { ...order, orderId, customerId: 'cus_t0123456789ab' },
    { ...order, orderId },
    order,
  ]);
});

test('what sounds like a read is a step if it has an undo of its own', () => {
  const { steps, reads } = pairSteps(observed({ getMenu: '', getBowl: '', pour: 'putBowlAway' }));
  expect([steps, reads]).toEqual([{ getBowl: 'putBowlAway', pour: null }, ['getMenu']]);
});

test('what ran after a failure and fits no step is put to the user', () => {
  expect(pairSteps(observed({ a: 'x y' })).unpaired).toEqual(['y']);
});

test.each([
  ['nothing either way', undefined, undefined, undefined],
  [
    'a success either way',
    { success: true },
    { success: true },
    "({ error }) => (error ? 'compensated' : 'completed')",
  ],
  [
    'a failure with no fault',
    { status: 'FAILED' },
    {},
    expect.stringContaining("status === 'FAILED' ? 'compensated'"),
  ],
])('the outcome of a workflow that returns %s', (_, clean, failed, code) => {
  expect(outcomeCode({ result: clean }, [{ result: failed }]).code).toEqual(code);
});

test('steps in parallel branches are paired by which of them had succeeded', () => {
  const { failures, ...rest } = observed({ a: 'y', b: 'x', c: 'x y' });
  const succeeded = [['b'], ['a'], ['a', 'b']];
  const seen = failures.map((failure, index) => ({ ...failure, succeeded: succeeded[index] }));
  expect(pairSteps({ ...rest, failures: seen }).steps).toEqual({ a: 'x', b: 'y', c: null });
});
