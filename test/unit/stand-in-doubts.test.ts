import { expect, test } from 'vitest';
import { against, http, run, told } from '../support/observed.ts';

const steps = { pay: 'refund', ship: null };
const charge = (entry, more, options) => http('POST /charges', { standIn: { entry, ...more }, ...options });
const lost = (entry, more, options) => charge(entry, more, { lose: 'reply', ...options });
const look = (standIn) => http('GET /search', { standIn });
const refund = (more) => http('POST /refunds', { standIn: { entry: 9, ...more } });
const judged = (trial, outcome) => told(against(run('pay', [charge(1)]), trial, outcome, { steps }));
const givingUp = (more) => run('pay', [charge(1, more)]).run('ship', [], { fault: 'refuse' });
const MADE_UP = { madeUp: true };

test("a stand-in's log counts, whatever its replies name", () => {
  const same = { reply: { id: 'ch_100001' } };
  expect(judged(run('pay', [lost(1, {}, same)]).run('pay', [charge(2, {}, same)]))).toEqual(['once/pay']);
  expect(judged(run('pay', [lost(1)]).run('pay', [charge(1)]))).toEqual([]);
});

test('a mock may know a repeat in its own way', () => {
  const [mocked, same] = [{ mocked: true }, { reply: { id: 'ch_100001' } }];
  expect(judged(run('pay', [lost(1, mocked, same)]).run('pay', [charge(2, mocked, same)]))).toEqual([]);
});

test('a made-up reply keeps a trial from passing, and does not excuse a double write', () => {
  expect(judged(run('pay', [lost(1, MADE_UP)]).run('pay', [charge(1, MADE_UP)]))).toEqual([
    'made-up? POST /charges at shop',
  ]);
  expect(judged(run('pay', [lost(1, MADE_UP)]).run('pay', [charge(2, MADE_UP)]))).toContain('once/pay');
});

test('so does a key that came again with other contents', () => {
  expect(judged(run('pay', [lost(1)]).run('pay', [charge(1, { keyReused: true })]))).toEqual([
    'unseen? POST /charges at shop',
  ]);
});

test('a double write after a read that could not show the first is a question, and after any other read a finding', () => {
  const after = (read) => judged(run('pay', [lost(1)]).run('pay', [look(read), charge(2)]));
  expect(after({ ...MADE_UP, stale: true })).toEqual([
    'made-up? GET /search at shop',
    'misled? GET /search at shop',
  ]);
  expect(after(MADE_UP)).toContain('once/pay');
});

test('a compensation that fails on a sampled reply is a question, and on a recorded one a finding', () => {
  const failing = (read) => judged(givingUp().run('refund', [look(read)], { throws: true }), 'compensated');
  expect(failing({ sampled: true })).toEqual(['misled? GET /search at shop']);
  expect(failing({})).toEqual(['honest/compensated']);
});

test('a compensation that does nothing after a made-up reply is a question, but one that never ran is a finding', () => {
  expect(judged(givingUp(MADE_UP).run('refund'), 'compensated')).toContain('misled? POST /charges at shop');
  expect(judged(givingUp(MADE_UP), 'compensated')).toContain('honest/compensated');
  expect(judged(givingUp().run('refund', [refund()]), 'compensated')).toEqual([]);
});
