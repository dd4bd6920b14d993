// Whether a write that was made again had its effect again, where no ledger says.
import { describe, expect, test } from 'vitest';
import { against, change, grpc, http, logged, run, told, unlogged } from '../support/observed.ts';

/** The result of the first attempt is lost, and the second succeeds. */
const retried = (first, second) =>
  run('pay', [first].flat(), { fault: 'fail.after' }).run('pay', [second].flat());
const judged = (clean, first, second, suite) =>
  told(against(run('pay', [clean].flat()), retried(first, second), 'completed', suite));
const TWICE = ['once/pay'];

describe('on the wire', () => {
  const charge = (more, line = 'POST /charges') => http(line, more);
  const made = (id, more) => ({ reply: { id }, ...more });

  test.each([
    ['no key, and a plain ok', [{}, {}, {}], TWICE],
    ['no key, and two ids', [made('ch_0'), made('ch_1'), made('ch_2')], TWICE],
    ['no key, and the first id again', [made('ch_0'), made('ch_1'), made('ch_1')], []],
    ['an id that every trial is told', [made('ch_1'), made('ch_1'), made('ch_1')], TWICE],
    [
      "a reply that repeats the order's id",
      Array(3).fill({ body: { order: 'order-17' }, reply: { id: 'order-17' } }),
      TWICE,
    ],
    [
      'a reply that says "already"',
      [{}, {}, { reply: { duplicate: true, message: 'already charged' } }],
      TWICE,
    ],
    ['one key', [{ key: 'a' }, { key: 'b' }, { key: 'b' }], []],
    ['one key, in the body', Array(3).fill({ body: { idempotency_key: 'b' } }), []],
    [
      'one key, at two services',
      [{ key: 'a' }, { key: 'b' }, { key: 'b', service: 'other' }],
      ['repeat? POST /charges'],
    ],
    ['two keys', [{ key: 'a' }, { key: 'b' }, { key: 'c' }], TWICE],
    ['one key, and two ids', [made('ch_0'), made('ch_1', { key: 'b' }), made('ch_2', { key: 'b' })], TWICE],
    [
      'one key, and two values that may be ids',
      ['r0a1b2', 'r1a1b2', 'r2a1b2'].map((ref) => ({ key: 'b', reply: { ref, ok: true } })),
      ['repeat? POST /charges'],
    ],
    ['a repeat that is refused', [{}, {}, { status: 409 }], []],
    ["a repeat that meets the service's own 500", [{}, {}, { status: 500 }], ['repeat? POST /charges']],
  ])('%s', (_, options, expected) => {
    expect(judged(...options.map((each) => charge(each)))).toEqual(expected);
  });

  test.each([
    ['PUT /charges/7', 'PUT /charges/7', []],
    ['PUT /charges/7', 'PUT /charges/8', TWICE],
    ['PATCH /charges/7', 'PATCH /charges/7', TWICE],
    ['POST /oauth/token', 'POST /oauth/token', TWICE],
    ['POST /search', 'POST /search', TWICE],
  ])('%s and then %s', (first, second, expected) => {
    expect(judged(charge({}, first), charge({}, first), charge({}, second))).toEqual(expected);
  });

  test.each([[{ idempotent: ['POST /ch*'] }], [{ idempotent: ['pay'] }]])('%j answers a repeat', (suite) => {
    expect(judged(charge(), charge(), charge(), suite)).toEqual([]);
  });

  test('an activity in reads is not judged, and one that the suite does not list is', () => {
    const trial = (suite) => judged(charge(), charge(), charge(), suite);
    expect([trial({ reads: ['pay'] }), trial({ steps: { ship: null } })]).toEqual([[], TWICE]);
  });

  test('a write that only the first clean trial made may be made or not', () => {
    const [token, keyed] = [http('POST /token'), charge({ key: 'a' })];
    const cleans = [run('pay', [token, keyed]), run('pay', [keyed])];
    expect(told(against(cleans, retried([token, keyed], [token, keyed])))).toEqual(['repeat? POST /token']);
    expect(
      [retried(keyed, keyed), retried(keyed, [token, keyed])].map((each) => told(against(cleans, each))),
    ).toEqual([[], []]);
  });

  test('what an attempt has deleted again does not count', () => {
    const [one, two] = ['ch_101', 'ch_102'].map((id) => charge(made(id)));
    expect(judged(charge(made('ch_100')), [one, http('DELETE /charges/ch_101')], two)).toEqual([]);
  });

  test.each([
    [undefined, TWICE],
    ['a', []],
  ])("the workflow's own retry, under the key %s", (key, expected) => {
    const trial = run('pay', [charge({ key, lose: 'reply' })]).run('pay', [charge({ key })], { again: true });
    expect(told(against(run('pay', [charge({ key })]), trial))).toEqual(expected);
  });

  test('a repeat in a loop shows although the saga stops before it has made its usual number', () => {
    const item = (args, more) => ['hold', [http('POST /holds', { body: { args }, ...more })], { args }];
    const clean = run(...item('a'))
      .run(...item('b'))
      .run(...item('c'));
    const trial = run(...item('a', { lose: 'reply' }))
      .run(...item('a'))
      .run('hold', [], { fault: 'refuse', args: 'b' });
    expect(told(against(clean, trial, 'failed'))).toEqual(['once/hold']);
  });

  test.each([
    ['with no key', undefined, ['once/refund']],
    ['with a key', 'r', []],
  ])('a compensation that is told "ok" twice, %s', (_, key, expected) => {
    const paid = () => run('pay', [charge({ key: 'a' })]);
    const trial = paid()
      .run('ship', [], { fault: 'refuse' })
      .run('refund', [http('POST /refunds', { key, lose: 'reply' })])
      .run('refund', [http('POST /refunds', { key })]);
    expect(told(against(paid(), trial, 'compensated', { steps: { pay: 'refund' } }))).toEqual(expected);
  });

  test('a compensation that goes on where its first attempt stopped repeats nothing', () => {
    const refund = (item, more) => http('POST /refunds', { key: item, body: { item }, ...more });
    const paid = () => run('pay', [charge({ key: 'a' })]);
    const trial = paid()
      .run('ship', [], { fault: 'refuse' })
      .run('refund', [refund('x', { lose: 'reply' })])
      .run('refund', [refund('x'), refund('y')]);
    expect(told(against(paid(), trial, 'compensated', { steps: { pay: 'refund' } }))).toEqual([]);
  });
});

describe('over gRPC', () => {
  const [charge, price] = [(more) => grpc('shop.Bank/Charge', more), grpc('shop.Bank/GetPrice')];
  const steps = { steps: { pay: null } };

  test("a step's only call is its write", () => {
    expect(judged(charge(), charge(), charge(), steps)).toEqual(TWICE);
    expect(judged(...Array(3).fill(charge({ key: 'a' })), steps)).toEqual([]);
  });

  test('a reply that a fault lost was an answer all the same', () => {
    const trial = run('pay', [charge({ lose: 'reply' })]).run('pay', [charge()]);
    expect(told(against(run('pay', [charge()]), trial, 'completed', steps))).toEqual(TWICE);
  });

  test('one call of several may be a read, whatever its name', () => {
    expect(judged(...Array(3).fill([price, charge({ key: 'a' })]), steps)).toEqual([
      'repeat? shop.Bank/GetPrice',
    ]);
  });
});

describe('in a store', () => {
  const commit = (...changes) => logged('select pay', changes);
  const take = (column, amount = -10) => commit(change('update accounts 1', { [column]: amount }));

  test.each([
    ['a second row', [1, 1, 2].map((row) => commit(change(`insert charges ${row}`))), TWICE],
    ['a conflict', [commit(change('insert charges 1')), commit(change('insert charges 1')), commit()], []],
    [
      'a row that replaces the first',
      [
        commit(change('insert charges 1')),
        commit(change('insert charges 1')),
        commit(change('delete charges 1'), change('insert charges 2')),
      ],
      [],
    ],
    ['a value that is set again', Array(3).fill(commit(change('update orders 1'))), []],
    ['an amount', Array(3).fill(take('balance')), TWICE],
    ['an amount with "rate" in its name', Array(3).fill(take('corporate_balance')), TWICE],
    [
      'an amount that the first attempt put back',
      [take('balance'), [take('balance'), take('balance', 10)], take('balance')],
      [],
    ],
    [
      'a number that moves by something else',
      [take('at', 900), take('at', 850), take('at', 12)],
      ['repeat? update accounts.at'],
    ],
    [
      'an upsert that adds what it first inserted',
      [
        commit(change('insert public.totals 1')),
        ...['insert', 'update'].map((kind) => commit(change(`${kind} public.totals 1`, { sum: 5 }))),
      ],
      TWICE,
    ],
    [
      'an upsert that adds something else',
      [
        commit(change('insert totals 1')),
        commit(change('insert totals 1')),
        commit(change('update totals 1', { sum: 5 })),
      ],
      ['repeat? update totals.sum'],
    ],
  ])('%s', (_, calls, expected) => {
    expect(judged(...calls)).toEqual(expected);
  });

  test.each(['update accounts', 'update accounts.tries', 'select pay'])(
    'idempotent: [%j] answers a counter',
    (name) => {
      expect(judged(...Array(3).fill(take('tries', 1)), { idempotent: [name] })).toEqual([]);
    },
  );

  test.each([
    [[], []],
    [[change('insert charges 2')], TWICE],
  ])('a request counts as what its server then stored: %j', (changes, expected) => {
    const charge = (stored) => ({ ...http('POST /charges'), changes: stored });
    const first = charge([change('insert charges 1')]);
    expect(judged(first, first, charge(changes))).toEqual(expected);
  });

  test("a store of the user's own shows only that a statement changed something", () => {
    const insert = (applied) => unlogged('insert charges', applied);
    expect([true, false].map((again) => judged(insert(), insert(), insert(again)))).toEqual([
      ['repeat? insert charges'],
      [],
    ]);
  });
});

describe('with nothing to read', () => {
  test.each([
    [{}, ['repeat? pay']],
    [{ steps: { pay: null } }, ['repeat? pay']],
    [{ idempotent: ['pay'] }, []],
    [{ reads: ['pay'] }, []],
  ])('a second run under %j', (suite, expected) => {
    expect(judged([], [], [], suite)).toEqual(expected);
  });

  test('an attempt whose code never ran is no run, and an activity whose calls all read is a read', () => {
    expect(told(against(run('pay'), run('pay', [], { fault: 'fail.before' }).run('pay')))).toEqual([]);
    expect(judged(...Array(3).fill(http('GET /prices')))).toEqual([]);
  });
});

describe('a fault that lost the news of no success tested nothing', () => {
  const clean = run('pay', [http('POST /charges')]);

  test('when the service was busy', () => {
    const trial = run('pay', [http('POST /charges', { status: 503, lose: 'reply' })]).run('pay', [
      http('POST /charges'),
    ]);
    expect(told(against(clean, trial))).toEqual(['skipped']);
  });

  test('when the attempt failed by itself', () => {
    const trial = run('pay', [], { throws: true, fault: 'fail.after' }).run('pay', [http('POST /charges')]);
    expect(told(against(clean, trial))).toEqual(['skipped']);
  });

  test('but a refusal that always comes is what the fault was planned on', () => {
    const declined = (more) => ['pay', [http('POST /charges', { status: 402, ...more })], { throws: true }];
    const trial = run(...declined({ lose: 'reply' })).run(...declined());
    expect(told(against(run(...declined()), trial, 'compensated', { usually: 'compensated' }))).toEqual([]);
  });
});
