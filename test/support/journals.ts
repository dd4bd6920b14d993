export const STEPS = { reserve: 'release', pay: 'refund', ship: 'cancel-label' };

export const at = (activity, attempt = 1, more = {}) => ({ activity, occurrence: 1, attempt, ...more });

/** `effects('+reserve -reserve 0pay')`: done, undone, nothing to undo. */
export const effects = (text) =>
  text
    .split(' ')
    .filter(Boolean)
    .map((word) => ({
      step: word.slice(1),
      type: { '+': 'done', '-': 'undone', 0: 'nothing-to-undo' }[word[0]],
    }));

/** The entries of one attempt. */
export function attempt(activity, { number = 1, result = 'ok', follows = [], tookMs = 0, ...started } = {}) {
  const point = at(activity, number);
  return [
    { type: 'attempt-started', ms: 0, at: point, local: false, temporalAttempt: number, follows, ...started },
    { type: 'attempt-ran', ms: tookMs, at: point, result, runs: 1 },
    { type: 'attempt-ended', ms: tookMs, at: point, result },
  ];
}

export const attempts = (text) => text.split(' ').flatMap((activity) => attempt(activity));

export function journal({ faults = [], ledger = '+reserve +pay +ship', ...rest } = {}) {
  return {
    plan: { input: 'success', faults },
    steps: STEPS,
    baseline: { outcome: 'completed', done: Object.keys(STEPS), durationsMs: {} },
    entries: [],
    outcome: 'completed',
    left: [],
    effects: effects(ledger),
    ...rest,
  };
}
