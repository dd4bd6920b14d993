import { expect, test } from 'vitest';
import { FAULT_KINDS, faultSwitches } from '../../dist/chaos/faults/kinds.js';
import { watchOf } from '../../dist/chaos/trial/watched-calls.js';
import { at } from '../support/journals.ts';

const LEDGER = { effects: () => [], steps: { pay: { anyOf: ['refund', 'void'] } }, reads: ['quote'] };
const point = (activity) => at(activity, 1, { call: 'POST /charges', nth: 1 });

test.each([
  [true, 'a write with no ledger', {}, 'pay'],
  [false, 'a read with no ledger', {}, 'pay', { writes: false }],
  [false, 'a step with a ledger', LEDGER, 'pay'],
  [false, 'an undo with a ledger', LEDGER, 'void'],
  [false, 'an activity in reads', LEDGER, 'quote'],
  [true, 'an activity that the suite does not list', LEDGER, 'notify'],
  [true, 'a read with intercept', { ...LEDGER, intercept: true }, 'pay', { writes: false }],
  [false, 'an upgrade with intercept', { intercept: true }, 'pay', { opaque: 'upgrade' }],
  [false, 'a write through a proxy', {}, 'pay', { opaque: 'tunnel' }],
  [true, 'a step with a reply fault', LEDGER, 'pay', {}, 'http-500'],
  [false, 'a step with a network fault', LEDGER, 'pay', {}, 'down'],
])('watched is %s for %s', (expected, _, suite, activity, info = {}, kind = undefined) => {
  const faults = kind ? [{ kind, at: point(activity) }] : [];
  const call = { protocol: 'http', name: 'POST /charges', writes: true, ...info };
  expect(watchOf(suite, faults, point(activity), call).watched).toBe(expected);
});

function replyFaults(suite, place) {
  const switches = faultSwitches(suite);
  return FAULT_KINDS.filter(({ name, rewrites }) => rewrites && switches[name] !== false).flatMap(
    ({ name, variants }) =>
      variants({ at: point('pay'), type: 'http', retries: true, ...place }).map(({ mode, outage }) =>
        [name, mode, outage && 'outage'].filter(Boolean).join('.'),
      ),
  );
}

test('HTTP and gRPC calls get four error statuses by default, and with intercept all that fit', () => {
  const four = ['http-500', 'http-503', 'http-503.outage', 'http-429.seconds'];
  expect(replyFaults({}, {})).toEqual(four);
  expect(replyFaults({}, { type: 'http2', at: { call: 'pay.Pay/Charge' } })).toEqual(four);
  expect([replyFaults({}, { type: 'http2' }), replyFaults({}, { type: 'postgres' })]).toEqual([[], []]);
  expect(replyFaults({ intercept: true }, { fits: ['http-429.date'] })).toEqual([
    'http-429.date',
    'http-429.date.outage',
  ]);
});
