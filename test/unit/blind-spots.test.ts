import { expect, test } from 'vitest';
import { blindSpots } from '../../dist/chaos/run/coverage.js';
import { at, attempt, attempts, journal, STEPS } from '../support/journals.ts';

const CALL = { type: 'call', at: at('pay') };
const USUAL = [...attempts('reserve quote pay ship'), CALL];

function notes(clean, suite) {
  const definition = { steps: STEPS, reads: ['quote'], effects() {}, ...suite };
  return blindSpots({ definition }, [journal({ entries: USUAL, ...clean })]);
}

test('a suite that declares all that it runs has no blind spot', () => {
  expect(notes()).toEqual([]);
});

test.each([
  ['No call was seen', { entries: USUAL.slice(0, -1) }, {}],
  ['not judged: quote.', {}, { reads: [] }],
  ['No clean trial came to: gift.', {}, { steps: { ...STEPS, gift: null } }],
  ['No input completes', { outcome: 'compensated' }, {}],
  [
    'counts for every run of: pay.',
    { entries: [...USUAL, ...attempt('pay', { at: at('pay', 1, { occurrence: 2 }) })] },
    { effects: undefined },
  ],
])('the summary says "%s"', (note, clean, suite) => {
  expect(notes(clean, suite)).toEqual([expect.stringContaining(note)]);
});
