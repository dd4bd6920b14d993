import { expect, test } from 'vitest';
import { inferOutcome } from '../../dist/chaos/trial/inferred-outcome.js';
import { attempt, attempts, journal } from '../support/journals.ts';

const failed = (name) => attempt(name, { result: 'refused' });

test.each([
  ['every step succeeded', attempts('reserve pay ship'), {}, 'completed'],
  ['a step was undone and taken again', attempts('reserve release reserve pay ship'), {}, 'completed'],
  [
    'a harmless step failed',
    [...attempts('reserve pay'), ...failed('ship')],
    { harmless: ['ship'] },
    'completed',
  ],
  ['the first step failed', failed('reserve'), {}, 'compensated'],
  [
    'a failure was swallowed',
    [...attempts('reserve'), ...failed('pay'), ...attempts('ship')],
    {},
    'compensated',
  ],
  ['it stopped halfway', attempts('reserve pay'), {}, 'compensated'],
  ['the last step was undone', attempts('reserve pay ship cancel-label'), {}, 'compensated'],
  ['a clean trial skipped a step', attempts('reserve pay'), { baseline: undefined }, 'completed'],
])('with no outcome in the suite, when %s', (_, entries, more, outcome) => {
  expect(inferOutcome(journal({ entries, ...more }))).toBe(outcome);
});
