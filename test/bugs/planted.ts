const point = (activity, call) => ({ activity, occurrence: 1, attempt: 1, ...(call && { call, nth: 1 }) });
const CHARGE = point('pay', 'POST /charges');
const loseReply = (at, more) => ({ kind: 'reset-peer', at, side: 'reply', ...more });
const REFUSE_SHIP = { kind: 'refuse', at: point('ship'), side: 'before' };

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
].map(([name, invariants, faults]) => ({
  name,
  suite: `bugs/${name}`,
  invariants,
  plan: { input: 'success', faults },
}));
