const point = (activity, call) => ({ activity, occurrence: 1, attempt: 1, ...(call && { call, nth: 1 }) });
const CHARGE = point('pay', 'POST /charges');
const loseReply = (at, more) => ({ kind: 'reset-peer', at, side: 'reply', ...more });
const REFUSE_SHIP = { kind: 'refuse', at: point('ship'), side: 'before' };

const event = (where, activity) => ({ ...point(activity), event: where });
const DELIVERY = event('deliver', 'reserve.done');

/** Each planted bug, what it breaks, and one plan that shows it. */
export const PLANTED = [
  ['no-idempotency-key', ['once'], [loseReply(CHARGE)]],
  ['key-per-attempt', ['once'], [loseReply(CHARGE)]],
  ['key-from-run-id', ['once'], [{ kind: 'reset', at: point('pay'), side: 'after' }]],
  ['compensation-registered-late', ['atomic'], [loseReply(CHARGE, { outage: true })]],
  ['compensation-needs-result', ['atomic'], [loseReply(CHARGE, { outage: true })]],
  ['cancel-skips-compensation', ['atomic'], [{ kind: 'cancel', at: point('pay'), side: 'after' }]],
  [
    'compensation-error-swallowed',
    ['atomic', 'honest'],
    [REFUSE_SHIP, { kind: 'down', at: point('refund', 'POST /refunds'), outage: true }],
  ],
  ['refund-not-idempotent', ['once'], [REFUSE_SHIP, loseReply(point('refund', 'POST /refunds'))]],
  ['no-fence', ['no-late-effect'], [{ kind: 'late-effect', at: CHARGE }]],
  ['forward-order-compensation', ['compensation-order'], [REFUSE_SHIP]],
  ['plain-error-in-workflow', ['terminates'], [REFUSE_SHIP]],
  [
    'unhandled-client-error',
    ['alive'],
    [{ kind: 'reset-peer', at: point('pay', 'insert orders.steps'), side: 'request' }],
  ],
  ['ambiguous-commit', ['once'], [loseReply(point('pay', 'commit'))]],
  ['dual-write', ['delivered'], [loseReply(point('pay', 'commit'))]],
  ['mark-before-publish', ['delivered'], [{ kind: 'broker-down', at: event('publish', 'pay.done') }]],
  ['cursor-skips-row', ['delivered'], [{ kind: 'late-commit', at: point('pay', 'commit') }]],
  ['backoff-reorders', ['ordered'], [{ kind: 'event-reorder', at: DELIVERY }]],
  ['dedupe-before-handler', ['delivered'], [{ kind: 'consumer-kill', at: DELIVERY, side: 'after' }]],
  ['no-inbox', ['once'], [{ kind: 'event-duplicate', at: DELIVERY, mode: 'together' }]],
  ['poison-blocks-queue', ['delivered'], [{ kind: 'event-corrupt', at: DELIVERY, mode: 'type' }]],
].map(([name, invariants, faults]) => ({
  name,
  suite: `bugs/${name}`,
  invariants,
  plan: { input: 'success', faults },
}));
