import { expect, test } from 'vitest';
import { once } from '../../dist/chaos/invariants/once.js';
import { inferEffects } from '../../dist/chaos/trial/inferred-effects.js';
import { measure } from '../../dist/chaos/trial/measure-exchange.js';
import { at, attempt, journal } from '../support/journals.ts';

const causes = (entries, more) =>
  once.check(journal({ entries, repeated: [], faults: [{}], ...more })).map(({ cause }) => cause);

/** One attempt for each reply, which is a body and any status. */
async function posting(replies, { activity = 'pay', method = 'POST', path = '/charges', keys = [] } = {}) {
  const attempts = replies.map(async ([body, status = 200], index) => {
    const headers = keys[index] ? { 'idempotency-key': keys[index] } : {};
    const reply = { status, headers: {}, body: Buffer.from(JSON.stringify(body)) };
    const exchange = await measure({ exchange: { method, path, headers, body: Buffer.from('{}') }, reply });
    const point = at(activity, index + 1, { call: `${method} ${path}`, nth: 1 });
    return [...attempt(activity, { number: index + 1 }), { type: 'exchange', at: point, ...exchange }];
  });
  return (await Promise.all(attempts)).flat();
}

const TWO = [[{ id: 'ch_1' }], [{ id: 'ch_2' }]];

test.each([
  ['two charges with no key', TWO, {}, ['pay']],
  ['two charges under two keys', TWO, { keys: ['a', 'b'] }, ['pay']],
  ['two refunds', TWO, { activity: 'refund' }, ['refund']],
  ['a step that is told "ok" twice', [['ok'], ['ok']], {}, ['pay']],
  ['one key', TWO, { keys: ['a', 'a'] }, []],
  ['a PUT', TWO, { method: 'PUT' }, []],
  ['the first result again', [[{ id: 'ch_1', requestId: 1 }], [{ id: 'ch_1', requestId: 2 }]], {}, []],
  ['a repeat that is known as one', [[{ ok: true }], [{ ok: true, duplicate: true }]], {}, []],
  [
    '201 and then 200',
    [
      ['ok', 201],
      ['ok', 200],
    ],
    {},
    [],
  ],
  ['a repeat that is refused', [[{ id: 'ch_1' }], [{}, 409]], {}, []],
  ['an undo that is told "ok" twice', [['ok'], ['ok']], { activity: 'release' }, []],
  ['two tokens', TWO, { path: '/oauth/token' }, []],
  ['an activity that is no step', TWO, { activity: 'quote' }, []],
])('with no ledger: %s', async (_, replies, options, expected) => {
  expect(causes(await posting(replies, options))).toEqual(expected);
});

test('a call that the suite calls idempotent, or that one run makes twice, is no duplicate', async () => {
  const entries = await posting(TWO);
  expect(causes(entries, { idempotent: ['POST /ch*'] })).toEqual([]);
  expect(causes(entries, { baseline: { done: [], calls: { 'pay POST /charges': 2 } } })).toEqual([]);
});

test.each([
  ['are committed twice', [true, true], [], ['pay']],
  ['meet a unique key the second time', [true, false], [], []],
  [
    'replace the rows that were there',
    [true, true],
    [{ type: 'call', at: at('pay', 2, { call: 'delete a' }) }],
    [],
  ],
])('with no ledger, inserts that %s', (_, applied, more, expected) => {
  const entries = applied.flatMap((each, index) => {
    const point = at('pay', index + 1, { call: 'commit', nth: 1 });
    return [
      { type: 'call', at: point, inserts: ['a'] },
      { type: 'call-ended', at: point, applied: each },
    ];
  });
  expect(causes([...entries, ...more])).toEqual(expected);
});

const incrementing = (activity, number, { applied = true, nth = 1, call = 'update stock' } = {}) => {
  const point = at(activity, number, { call, nth });
  return [
    { type: 'call', at: point, writes: true, increments: [call] },
    { type: 'call-ended', at: point, applied },
  ];
};
const baseline = {
  done: [],
  durationsMs: {},
  calls: { 'reserve update stock': 1, 'reserve decrby stock': 1 },
};

test.each([
  ['is taken twice', [incrementing('reserve', 1), incrementing('reserve', 2)], ['reserve']],
  ['is put back twice', [incrementing('release', 1), incrementing('release', 2)], ['release']],
  [
    'is guarded by a condition',
    [incrementing('reserve', 1), incrementing('reserve', 2, { applied: false })],
    [],
  ],
  [
    'is put back by the attempt that failed',
    [incrementing('reserve', 1), incrementing('reserve', 1, { nth: 2 }), incrementing('reserve', 2)],
    [],
  ],
])('with no ledger, an amount that %s', (_, entries, expected) => {
  expect(causes(entries.flat(), { baseline })).toEqual(expected);
});

test.each([
  ['adds to what its step never took from', incrementing('release', 1), 'undone'],
  ['does so in Redis', incrementing('release', 1, { call: 'incrby stock' }), 'undone'],
  ['finds no row to change', incrementing('release', 1, { applied: false }), 'nothing-to-undo'],
  ['counts something else', incrementing('release', 1, { call: 'update refusals' }), 'nothing-to-undo'],
  [
    'follows a step that may have written',
    [incrementing('reserve', 1)[0], ...incrementing('release', 1)],
    'nothing-to-undo',
  ],
])('with no ledger, an undo that %s', (_, calls, type) => {
  const { effects } = inferEffects(journal({ entries: [...calls, ...attempt('release')], baseline }));
  expect(effects).toEqual([{ step: 'reserve', type }]);
});
