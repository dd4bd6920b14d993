import { expect, test } from 'vitest';
import { PROTOCOLS } from '../../dist/chaos/protocols/protocols.js';

/** Each turn is a statement, its tag or ERROR, and the status after it. Gives `w` if it writes, `a` if it was applied. */
function converse(...turns) {
  const conversation = PROTOCOLS.postgres.open();
  return turns.map(([statement, tag, status]) => {
    const { writes } = conversation.request(statement);
    conversation.reply(tag === 'ERROR' ? { error: true } : { tag });
    return (writes ? 'w' : '') + (conversation.reply({ status }) ? 'a' : '');
  });
}

const BEGIN = ['begin', 'BEGIN', 'T'];
const INSERT = ['insert into a values (1)', 'INSERT 0 1', 'T'];
const COMMIT = ['commit', 'COMMIT', 'I'];

test.each([
  ['an insert', [['INSERT\nINTO a values (1)', 'INSERT 0 1', 'I']], ['wa']],
  [
    'one that finds its row there',
    [['insert into a values (1) on conflict do nothing', 'INSERT 0 0', 'I']],
    ['w'],
  ],
  ['one that fails', [['insert into a values (1)', 'ERROR', 'I']], ['w']],
  [
    'a write inside a query',
    [['with b as (update a set n = 1 returning n) select * from b', 'SELECT 1', 'I']],
    ['wa'],
  ],
  [
    'a query that only speaks of one',
    [["with b as (select 'delete from a') select * from b", 'SELECT 1', 'I']],
    [''],
  ],
  ['a transaction', [BEGIN, INSERT, COMMIT], ['', '', 'wa']],
  ['one that only reads', [BEGIN, ['select 1 from a for update', 'SELECT 1', 'T'], COMMIT], ['', '', '']],
  [
    'one that is rolled back, and the next',
    [BEGIN, INSERT, ['rollback', 'ROLLBACK', 'I'], BEGIN, COMMIT],
    ['', '', '', '', ''],
  ],
  [
    'one whose commit is a rollback',
    [BEGIN, INSERT, ['select 1/0', 'ERROR', 'E'], ['commit', 'ROLLBACK', 'I']],
    ['', '', '', 'w'],
  ],
])('Postgres: %s', (_, turns, expected) => {
  expect(converse(...turns)).toEqual(expected);
});

test.each([
  ['POST', 201, true],
  ['POST', 303, true],
  ['PUT', 409, false],
  ['GET', 200, false],
])('HTTP: whether a %s that gets %i was applied', (method, status, applied) => {
  const conversation = PROTOCOLS.http.open();
  expect(conversation.request({ method, path: '/orders/17?x=1', trial: 't1' }).name).toBe(
    `${method} /orders/:id`,
  );
  expect(conversation.reply({ status })).toBe(applied);
});
