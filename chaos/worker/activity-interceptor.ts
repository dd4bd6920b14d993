import { ApplicationFailure, defaultPayloadConverter } from '@temporalio/common';
import type { Info } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { explain } from '../errors.js';
import type { AttemptResult } from '../journal.js';
import { currentAttempt } from './attempt.js';
import type { Attempt, Harness } from './attempt.js';
import { INJECTED } from './protocol.js';
import type { Directive } from './protocol.js';
import { TRIAL_KEY } from './trial-memo.js';
import type { TrialHeader } from './trial-memo.js';

type Settled = PromiseSettledResult<unknown>;

function resultOf(settled: Settled, { retryPolicy }: Info): AttemptResult {
  if (settled.status === 'fulfilled') return 'ok';
  const error = settled.reason as unknown;
  const type =
    error instanceof ApplicationFailure ? error.type : (error as object | undefined)?.constructor.name;
  const final = error instanceof ApplicationFailure && error.nonRetryable;
  return final || retryPolicy?.nonRetryableErrorTypes?.includes(type ?? '') ? 'refused' : 'failed';
}

function injected(directive: Directive | undefined): Settled | undefined {
  if (directive !== 'fail' && directive !== 'refuse') return undefined;
  const nonRetryable = directive === 'refuse';
  const message = `${INJECTED}: ${nonRetryable ? 'refused for good' : 'a passing failure'}`;
  return { status: 'rejected', reason: ApplicationFailure.create({ type: INJECTED, message, nonRetryable }) };
}

/** Reports each attempt to the harness, waits for its word, and carries it out. */
export function activityInterceptor(
  harness: Harness,
  largestPool: () => number,
): ActivityInterceptorsFactory {
  return ({ info }) => {
    async function run(
      attempt: Attempt,
      directive: Directive | undefined,
      body: () => Promise<unknown>,
    ): Promise<Settled> {
      const callers = Array.from({ length: directive === 'crowd' ? largestPool() + 2 : 1 }, (_, index) =>
        index === 0 ? attempt : { ...attempt, extra: true },
      );
      const round = (): Promise<Settled[]> =>
        Promise.allSettled(callers.map((each) => currentAttempt.run(each, body)));
      const rounds = [await round(), ...(directive === 'run-twice' ? [await round()] : [])];
      for (const caller of callers) caller.ended = true;

      const runs = rounds.flat();
      const reported = rounds.at(-1)![0]!;
      const after = await harness.attemptRan(attempt.ref, {
        result: resultOf(runs.find(({ status }) => status === 'fulfilled') ?? reported, info),
        runs: runs.length,
        poolWasFull: callers.some(({ poolWasFull }) => poolWasFull) || undefined,
      });
      return injected(after) ?? reported;
    }

    return {
      inbound: {
        async execute(input, next) {
          const payload = input.headers[TRIAL_KEY];
          const header = payload && defaultPayloadConverter.fromPayload<TrialHeader>(payload);
          const limit = info.retryPolicy?.maximumAttempts;
          const started = await harness.attemptStarted({
            trial: header?.trial,
            follows: header?.follows ?? [],
            workflowId: info.workflowExecution?.workflowId ?? '',
            scheduling: `${info.workflowExecution?.runId}/${info.activityId}`,
            activity: info.activityType,
            activityId: info.activityId,
            local: info.isLocal,
            temporalAttempt: info.attempt,
            maximumAttempts: limit && Number.isFinite(limit) ? limit : undefined,
          });
          if (!started) return next(input);

          const { ref, directive } = started;
          const settled =
            injected(directive) ??
            (await run({ ref, activity: info.activityType }, directive, () => next(input)));
          const error = settled.status === 'rejected' ? explain(settled.reason) : undefined;
          void harness.attemptEnded.asEvent(ref, resultOf(settled, info), error);
          if (settled.status === 'rejected') throw settled.reason;
          return settled.value;
        },
      },
    };
  };
}
