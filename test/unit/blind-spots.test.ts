import { expect, test } from 'vitest';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { blindSpots, checkCounter } from '../../dist/chaos/run/coverage.js';
import { at, attempts, journal, STEPS } from '../support/journals.ts';

const CALL = { type: 'call', at: at('pay', 1, { call: 'GET /a' }) };
const USUAL = [...attempts('reserve quote pay ship'), CALL];

function notes(clean, suite) {
  const definition = { steps: STEPS, reads: ['quote'], effects() {}, ...suite };
  return blindSpots({ definition }, [
    journal({ entries: USUAL, steps: definition.steps, reads: definition.reads, ...clean }),
  ]);
}

test('a suite that declares all that it runs has no blind spot', () => {
  expect(notes()).toEqual([]);
});

test.each([
  ['No call was seen', { entries: USUAL.slice(0, -1) }, {}],
  ['taken to change nothing: quote.', {}, { reads: [] }],
  ['judged as steps with no compensation: ship.', {}, { steps: { reserve: 'release', pay: 'refund' } }],
  ['No clean trial came to: gift.', {}, { steps: { ...STEPS, gift: null } }],
  ['left no effect in any clean trial: pay.', { ledger: '+reserve +ship' }, {}],
  [
    'although they commit changes: quote.',
    { entries: [...USUAL, { ...CALL, at: at('quote', 1, { call: 'commit' }), writes: true, commits: true }] },
    {},
  ],
  ['judged but not faulted', { events: [{ state: {} }] }, { events() {} }],
  ['convergence was not checked', {}, { events() {}, eventPath: {}, redrive() {} }],
  ['dead letters were not followed up', { events: [{ state: {} }] }, { events() {}, eventPath: {} }],
  ['No input completes', { outcome: 'compensated' }, {}],
  ['judged only by whether they ran: reserve, pay, ship.', { effects: undefined }, { effects: undefined }],
])('the summary says "%s"', (note, clean, suite) => {
  expect(notes(clean, suite)).toEqual([expect.stringContaining(note)]);
});

const exchange = (more) => ({
  entries: [{ type: 'exchange', at: at('pay'), tokens: 0, model: false, ...more }],
});
const EVENTS = { committed: ['a', 'b'], applied: ['a', 'b'] };
const ALL_LIMITS = { calls: 9, bytes: 9, tokens: 9, hops: 9, tries: 9, callMs: 9, modelMs: 9 };

test.each([
  ['no-leak', {}, { entries: [{ ...CALL, protocol: 'http' }] }],
  ['once', { effects: undefined, entries: attempts('pay') }, {}],
  ['no-late-effect', {}, { ledger: '0pay' }],
  ['atomic', { steps: { pay: null }, harmless: ['pay'], ledger: '+pay' }, {}],
  ['atomic', { outcome: 'unfinished' }, {}],
  ['honest', { outcome: 'failed' }, {}],
  ['compensation-order', { ledger: '+pay -pay' }, { ledger: '+reserve +pay -pay -reserve' }],
  [
    'ordered',
    { events: [{ ...EVENTS, sequences: [['a'], ['b']] }] },
    { events: [{ ...EVENTS, sequences: [['a', 'b']] }] },
  ],
  ['delivered', { events: [{ committed: [], applied: [] }] }, { events: [EVENTS] }],
  ['valid-input', exchange({ spoilt: true }), exchange({ garbage: true })],
  [
    'recovers',
    { faults: [{ outage: true }] },
    { faults: [{}], entries: [{ type: 'fault-fired', fault: 0 }] },
  ],
  ['budget', { ...exchange(), limits: { tokens: 9 } }, { ...exchange({ tokens: 1 }), limits: { tokens: 9 } }],
  ['budget.calls', {}, exchange()],
  ['budget.tokens', exchange(), exchange({ tokens: 1 })],
  ['budget.hops', {}, { events: [EVENTS] }],
  ['budget.tries', exchange(), exchange({ spoilt: true })],
  ['budget.callMs', exchange({ stalled: true, model: true }), exchange({ stalled: true })],
  ['budget.modelMs', exchange({ stalled: true }), exchange({ stalled: true, model: true })],
])('%s is not checked until a trial gives it something to read', (name, blind, seeing) => {
  const coverage = { invariants: { checked: [], notChecked: [] } };
  const hear = checkCounter(coverage, INVARIANTS);
  const states = [blind, seeing, blind].map((given) => {
    hear({ verdict: 'passed', violations: [] }, journal({ limits: ALL_LIMITS, ...given }));
    const { checked, notChecked } = coverage.invariants;
    return [checked.includes(name), notChecked.some((each) => each.name === name)];
  });
  const checked = [!name.includes('.'), false];
  expect(states).toEqual([[false, true], checked, checked]);
});
