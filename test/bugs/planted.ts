const point = (activity, call) => ({ activity, occurrence: 1, attempt: 1, ...(call && { call, nth: 1 }) });
const CHARGE = point('pay', 'POST /charges');
const loseReply = (at, more) => ({ kind: 'reset-peer', at, side: 'reply', ...more });
const REFUSE_SHIP = { kind: 'refuse', at: point('ship'), side: 'before' };

const event = (where, activity) => ({ ...point(activity), event: where });
const DELIVERY = event('deliver', 'reserve.done');

const THINK = point('think', 'POST /v1/chat/completions');
const RATE = point('rate', 'POST /ratings');

const TOP_UP = event('signal', 'topUp');
const slow = (activity, side = 'before') => ({ kind: 'slow-attempt', at: point(activity), side });
const refuse = (activity) => ({ kind: 'refuse', at: point(activity), side: 'before' });
const secondSaga = (activity) => ({
  kind: 'second-saga',
  at: point(activity),
  side: 'before',
  mode: 'success',
});

const REFUNDED = JSON.stringify({ status: 200, document: { status: 'succeeded' } });

/**
 * Each planted bug, what it breaks, and one plan that shows it. Two of them look the same under that plan, and have
 * a second one from which the advice tells them apart, as it does in a whole search.
 */
export const PLANTED = [
  ['no-idempotency-key', ['once'], [loseReply(CHARGE)]],
  ['key-per-attempt', ['once'], [loseReply(CHARGE)]],
  ['key-from-run-id', ['once'], [{ kind: 'reset', at: point('pay'), side: 'after' }]],
  [
    'compensation-registered-late',
    ['atomic'],
    [loseReply(CHARGE, { outage: true })],
    [loseReply(point('reserve', 'POST /reservations'), { outage: true })],
  ],
  ['compensation-needs-result', ['atomic'], [loseReply(CHARGE, { outage: true })], [REFUSE_SHIP]],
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
  ['stacked-retries', ['budget'], [{ kind: 'http-500', at: THINK, outage: true }]],
  ['ignores-retry-after', ['budget'], [{ kind: 'http-429', at: RATE, mode: 'seconds' }]],
  ['html-in-context', ['valid-input'], [{ kind: 'http-504', at: RATE, outage: true }]],
  ['repaired-tool-arguments', ['valid-input'], [{ kind: 'cut-arguments', at: { ...THINK, occurrence: 2 } }]],
  ['replan-repeats-tool', ['once'], [loseReply(point('notify', 'POST /notifications'), { outage: true })]],
  ['unvalidated-drift', ['valid-input'], [{ kind: 'drift', at: RATE, mode: 'word' }]],
  ['agent-ping-pong', ['budget'], [{ kind: 'endless-rejection', at: { ...THINK, activity: 'review' } }]],
  ['headers-only-timeout', ['budget'], [{ kind: 'stalled-body', at: RATE }]],
  ['webhook-arrives-early', ['recovers'], [slow('requestPayment', 'after')]],
  ['signal-delivered-twice', ['once'], [{ kind: 'message-duplicate', at: TOP_UP, mode: 'at-once' }]],
  [
    'signal-lost-at-continue-as-new',
    ['atomic', 'honest'],
    [{ kind: 'message-delay', at: TOP_UP, until: point('charge') }],
  ],
  ['branch-outlives-rollback', ['no-late-effect'], [slow('book'), refuse('charge')]],
  ['child-terminated-with-parent', ['atomic'], [slow('book'), refuse('charge')]],
  [
    'checkpoint-before-work',
    ['atomic', 'honest'],
    [{ kind: 'heartbeat-kill', at: point('importRows', 'heartbeat'), mode: 'recorded' }],
  ],
  ['workflow-retry-repeats-step', ['once'], [refuse('book')]],
  [
    'started-twice',
    ['once'],
    [{ kind: 'start-duplicate', at: event('start', 'bookingKeyedByRun'), mode: 'closed' }],
  ],
  ['undo-restores-snapshot', ['conserved'], [refuse('charge'), secondSaga('release')]],
  ['check-then-reserve', ['conserved'], [secondSaga('reserve')]],
  [
    'pending-taken-as-done',
    ['atomic', 'honest'],
    [
      refuse('ship'),
      { kind: 'pending-reply', at: point('refund', 'POST /refunds'), mode: 'fails', sample: REFUNDED },
    ],
  ],
  [
    'partial-batch-ignored',
    ['atomic', 'honest'],
    [
      {
        kind: 'partial-batch',
        at: point('invite', 'POST /invitations'),
        mode: 'last',
        sample: 'invitations',
      },
    ],
  ],
  [
    'stale-read-decides',
    ['once'],
    [{ kind: 'stale-read', at: { ...point('hasAccount', 'POST /accounts/search'), occurrence: 2 } }],
  ],
  [
    'strict-reply-parser',
    ['recovers'],
    [{ kind: 'added-field', at: point('readAddress', 'POST /customers/read') }],
  ],
  [
    'older-webhook-wins',
    ['recovers'],
    [{ kind: 'message-swap', at: event('signal', 'payment'), mode: 'late' }],
  ],
  [
    'stale-after-timer',
    ['current'],
    [{ kind: 'world-change', at: event('timer', 'wait'), mode: 'the customer moves' }],
  ],
].map(([name, invariants, faults, contrast]) => ({
  name,
  suite: `bugs/${name}`,
  invariants,
  plan: { input: 'success', faults },
  contrast: contrast && { input: 'success', faults: contrast },
}));

/** A terminated child leaves whichever of its steps it had come to, and each is a finding with the same advice. */
export function distinct(findings) {
  // A row that is marked early no longer holds back its key, which a delayed delivery can show.
  const own = findings.filter(({ id }) => id !== 'bugs/mark-before-publish/ordered/events');
  const isChild = own[0]?.suite === 'bugs/child-terminated-with-parent';
  return own.filter(({ advice }, index) => !(isChild && index > 0 && advice === own[0].advice));
}
