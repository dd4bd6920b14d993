import type { Ending } from '../suite/suite.js';
import { sharedStatus, signOf } from './result-sign.js';

/** The suite's `outcome`. With no code, the harness infers it from what ran. */
export interface OutcomeCode {
  code?: string;
  /** What was not observed. */
  guess?: string;
}

export const BY_ERROR: OutcomeCode = {
  code: "({ error }) => (error ? 'compensated' : 'completed')",
  guess: 'a workflow that throws has undone its steps, and one that returns has completed.',
};

const INFERRED: OutcomeCode = {
  guess: 'the result does not say how the saga ended, so that is inferred from what ran.',
};

export const resultsOf = (endings: Ending[]): unknown[] =>
  endings.flatMap(({ error, result }) => (error ? [] : [result]));

/** From the results of the runs that completed, and how the others ended. `failed`: what such an ending claims. */
export function outcomeCode(good: unknown[], bad: Ending[], failed = 'compensated'): OutcomeCode {
  const returned = resultsOf(bad);
  // A failure that returns just what a success does makes the same claim, which the run then checks.
  const sign = signOf(
    good,
    returned.filter((result) => signOf(good, [result])),
  );
  if (sign) return { code: `({ result, error }) => (!error && ${sign.code} ? 'completed' : '${failed}')` };

  const code = `({ error }) => (error ? '${failed}' : 'completed')`;
  if (returned.length === 0) return bad.length > 0 ? { code } : { code, guess: BY_ERROR.guess };
  const guess =
    'the result says the same after a failure, so it is taken to claim success. If it claims nothing, delete outcome.';
  return sharedStatus([...good, ...returned]) ? { code, guess } : INFERRED;
}

/** For a saga that was never seen to complete. `key`: the field that is likeliest to say so. */
export function outcomeOfFailures(bad: Ending[], key?: string): OutcomeCode {
  const returned = resultsOf(bad);
  if (returned.length === 0) return { code: BY_ERROR.code };
  const status = sharedStatus(returned, key);
  if (!status)
    return {
      code: "() => 'failed'",
      guess: 'nothing tells this ending from a success. Once the input completes, delete outcome.',
    };
  return {
    code: `({ result, error }) => (error || ${status.code} ? 'compensated' : 'completed')`,
    guess: 'any result that differs from those of the failed runs means success.',
  };
}
