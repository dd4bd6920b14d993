import { expect, test } from 'vitest';
import { outcomeCode, outcomeOfFailures } from '../../dist/chaos/init/outcome.js';
import { readFailures } from '../../dist/chaos/init/read-failures.js';

const compile = ({ code }) => (0, eval)(code.replaceAll(/ as Record<string, \w+>/g, ''));
const returning = (...results) => results.map((result) => ({ result }));

test.each([
  ['a status', (id) => ({ id, status: 'PAID' }), (id) => ({ id, status: 'FAILED' })],
  ['a status in another language', (id) => ({ id, estado: 'pagado' }), (id) => ({ id, estado: 'anulado' })],
  ['a success that sounds like a failure', () => ({ state: 'cancelled' }), () => ({ state: 'active' })],
  ['a flag', () => ({ success: true }), () => ({ success: false, reason: 'no' })],
  ['a flag that is set on failure', (id) => ({ id, aborted: false }), (id) => ({ id, aborted: true })],
  [
    'a nested field',
    (id) => ({ order: { id, 'the step': 'sent' } }),
    (id) => ({ order: { id, 'the step': 'off' } }),
  ],
  ['a number', (id) => ({ at: id, code: 200 }), (id) => ({ at: id, code: 502 })],
  ['a field that only a success has', (id) => ({ receipt: `r-${id}` }), () => ({ reason: 'no' })],
  [
    'one that only a failure has',
    (id) => ({ id, reason: null }),
    (id) => ({ id, reason: `No stock for ${id}` }),
  ],
  ['a list of errors', () => ({ errors: [] }), (id) => ({ errors: [id] })],
  ['a text', () => 'done', () => 'rolled back'],
  ['a text with an id', (id) => `Order t${id} shipped`, (id) => `Order t${id} stopped`],
  ['an id in place of a text', (id) => `r-${id}`, () => 'none'],
  ['a boolean', () => true, () => false],
  ['nothing at all', (id) => ({ id }), () => undefined],
])('results are told apart by %s', (_, good, bad) => {
  const outcome = compile(outcomeCode([good(1), good(2)], returning(bad(3))));
  expect([...returning(good(4), bad(5)), { error: new Error() }].map(outcome)).toEqual([
    'completed',
    'compensated',
    'compensated',
  ]);
});

test('a failure that returns what a success does is taken at its word', () => {
  const [good, bad] = [{ fertig: true }, { fertig: false }];
  expect(compile(outcomeCode([good], returning(good)))({ result: good })).toBe('completed');
  expect(returning(good, bad).map(compile(outcomeCode([good], returning(good, bad))))).toEqual([
    'completed',
    'compensated',
  ]);
});

test('a result that claims nothing leaves the outcome to be inferred', () => {
  expect(outcomeCode([undefined], returning(undefined)).code).toBeUndefined();
  expect(outcomeCode([{ id: 't1' }, { id: 't2' }], returning({ id: 't3' })).code).toBeUndefined();
});

test('of a saga that never completed, only what its failures share counts as one', () => {
  const outcome = compile(
    outcomeOfFailures(returning({ id: 't1', phase: 'off' }, { id: 't2', phase: 'off' })),
  );
  expect(returning({ phase: 'off' }, { phase: 'on' }).map(outcome)).toEqual(['compensated', 'completed']);
});

const ACTIVITIES = ['hold', 'pay', 'ship'];
const [SENT, OFF] = [
  { state: 'sent', told: true },
  { state: 'off', told: false },
];

/** For each activity: what ran after its failure, and the result, unless the workflow threw. */
function carriedOn(clean, ...runs) {
  const given = runs.map(([after, ...result], index) => ({
    activity: ACTIVITIES[index],
    after: after.split(' ').filter(Boolean),
    succeeded: ACTIVITIES.slice(0, index),
    ending: result.length > 0 ? { result: result[0] } : { error: new Error() },
  }));
  return readFailures(given, [clean]).failures.flatMap((each) => (each.carriedOn ? each.activity : []));
}

test.each([
  ['swallows a payment', [SENT, [''], ['ship', SENT], ['free']], ['pay']],
  ['takes a fallback', [SENT, [''], ['payByBank ship', SENT], ['free']], ['pay']],
  [
    'says that it went without its last step',
    [SENT, ['', OFF], ['free', OFF], ['', { ...SENT, told: false }]],
    ['ship'],
  ],
  ['skips a step and goes on', [SENT, ['ship', SENT], [''], ['']], ['hold']],
  ['runs its last step however it went', [SENT, ['ship', OFF], ['ship', OFF], ['']], []],
  [
    'returns nothing, having undone its steps',
    [undefined, ['', undefined], ['free', undefined], ['free', undefined]],
    [],
  ],
])('where a saga that %s carried on', (_, runs, expected) => {
  expect(carriedOn(...runs)).toEqual(expected);
});

test('a long result is not compared whole, since a fault may rightly change the data in it', () => {
  const text = (balance) =>
    `The transfer is confirmed, and the balance of the account is now ${balance} dollars`;
  const outcome = compile(outcomeCode([text(5), text(5)], returning('The transfer was refused')));
  expect(outcome({ result: text(4) })).toBe('completed');
});
