import { expect, test } from 'vitest';
import { ChanceFailures } from '../../dist/chaos/trial/chance-failures.js';
import { at, attempt, attempts, journal } from '../support/journals.ts';

const lost = (activity, more) => ({ kind: 'fail', at: at(activity), side: 'after', ...more });
const struck = (fault, point) => ({ type: 'fault-struck', fault, at: point });
const failed = (activity) => attempt(activity, { result: 'failed' });
const refused = { kind: 'refuse', at: at('pay'), side: 'before' };

const seen = new ChanceFailures();
seen.remember(journal({ entries: [...attempts('reserve pay'), ...failed('ship')] }));
seen.remember(journal({ faults: [lost('pay')], entries: attempts('reserve pay refund') }));
seen.remember(journal({ faults: [refused], entries: [...attempts('reserve'), ...failed('refund')] }));

test.each([
  ['a step that ran well with no fault', [lost('pay')], [...failed('pay'), struck(0, at('pay'))], at('pay')],
  [
    'a compensation that ran well under the same first fault',
    [lost('pay'), lost('refund')],
    [...attempt('pay'), struck(0, at('pay')), ...failed('refund'), struck(1, at('refund'))],
    at('refund'),
  ],
])('the failure of %s is put down to chance', (_, faults, entries, point) => {
  expect(seen.find(journal({ faults, entries }))).toEqual(point);
});

test.each([
  ['a step always fails', [lost('ship')], [...failed('ship'), struck(0, at('ship'))]],
  ['the first fault causes it', [refused, lost('refund')], [...failed('refund'), struck(1, at('refund'))]],
  ['the fault comes before it', [refused], [struck(0, at('pay')), ...failed('pay')]],
  [
    'a later attempt of the outage had its effect',
    [lost('pay', { outage: true })],
    [...failed('pay'), struck(0, at('pay')), ...attempt('pay', { number: 2 }), struck(0, at('pay', 2))],
  ],
])('a failure takes nothing from a trial if %s', (_, faults, entries) => {
  expect(seen.find(journal({ faults, entries }))).toBeUndefined();
});
