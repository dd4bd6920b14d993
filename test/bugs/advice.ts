/**
 * For each planted bug: words by which its advice names the mistake, and the text of the line that it points to.
 * A mistake in a relay or a consumer has no line in the workflow.
 */
export const ADVICE = {
  'no-idempotency-key': [/^pay sends POST \/charges with no idempotency key/, 'bounded.pay('],
  'key-per-attempt': [/contains the attempt's number/, 'bounded.pay('],
  'key-from-run-id': [/contains the workflow's run id/, 'bounded.pay('],
  'compensation-registered-late': [/registers each compensation too late/, 'bounded.'],
  'compensation-needs-result': [/most likely because it needs pay's result/, 'bounded.pay('],
  'cancel-skips-compensation': [/most likely run in the scope that was cancelled/, 'bounded.'],
  'compensation-error-swallowed': [/gave up after 3 attempts.* swallowed that error/, 'undoing'],
  'refund-not-idempotent': [/^refund sends POST \/refunds with no idempotency key/, 'undoing.refund('],
  'no-fence': [/left no trace.* tombstone/, 'bounded.pay('],
  'forward-order-compensation': [/from first to last, and not in reverse/, 'undoing.release('],
  'plain-error-in-workflow': [/such as a plain Error/, 'throw new Error('],
  'unhandled-client-error': [/Postgres client .* no 'error' listener/, 'bounded.pay('],
  'ambiguous-commit': [/takes an error at COMMIT for a rollback/, 'bounded.pay('],
  'dual-write': [/commits its change and produces the event in two separate steps/, 'activities.'],
  'mark-before-publish': [/marks a row as sent before it publishes it/],
  'cursor-skips-row': [/only rows above the highest id/],
  'backoff-reorders': [/waits for its retry does not hold back the later events/],
  'dedupe-before-handler': [/records an event's id before the effect has committed/],
  'no-inbox': [/keeps no lasting record of those that it has applied/],
  'poison-blocks-queue': [/never becomes a dead letter/],
  'stacked-retries': [/retries by itself.* maxRetries: 0/, 'activities.'],
  'ignores-retry-after': [/whatever the Retry-After header/, 'activities'],
  'html-in-context': [/puts the body of a failed reply into its error/, 'activities['],
  'repaired-tool-arguments': [/repairs the broken JSON/, 'activities.think('],
  'replan-repeats-tool': [/the id of the model's tool call/, 'activities['],
  'unvalidated-drift': [/^rate returns the reply's data without checking it/, 'activities['],
  'agent-ping-pong': [/whenever review says no, and has no limit on the rounds/, 'activities.review('],
  'headers-only-timeout': [/that ends when the headers arrive/, 'activities'],
};
