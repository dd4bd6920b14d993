import type { ExperimentResult, Measures } from '../core/experiment.js';

const ADVICE: Record<keyof Measures, string> = {
  completionRate:
    'Too few sagas completed, usually because their retries run out before the fault ends. Allow the faulted step more attempts or a longer back-off, or give it a fallback.',
  p95Ms:
    'The slowest sagas usually wait for a long time-out or back-off. Give each call a deadline close to its normal time, and lower maximumInterval.',
  recoveryMs:
    'Sagas were slow to go on once the fault had ended, usually because their back-off had grown long or a breaker stayed open. Lower maximumInterval, or have the breaker try again sooner.',
  tokensPerSaga:
    'The faults cost extra tokens, usually because a failed tool makes the model take another turn. Retry the tool without the model, and keep its errors short.',
  cost: 'The faults cost extra model calls. Retry a failed tool without the model, and give each saga a budget of tokens.',
  amplification:
    "Retries multiplied the load on the failing service. Turn off the client's own retries, back off further, or put a circuit breaker in front of the call.",
  healthMs:
    "The worker's event loop was blocked, usually by parsing a large reply or by too many activities at once. Cap the size of replies, and lower maxConcurrentActivityTaskExecutions.",
};

/** The usual cause and remedy of each threshold that was missed. */
export function experimentAdvice({ thresholds }: ExperimentResult): string[] {
  return thresholds.flatMap(({ name, held }) => (held ? [] : ADVICE[name]));
}
