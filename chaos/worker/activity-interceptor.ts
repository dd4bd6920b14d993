import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { CompleteAsyncError } from '@temporalio/activity';
import {
  ApplicationFailure,
  defaultPayloadConverter,
  msToNumber,
  type PayloadConverter,
} from '@temporalio/common';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { wordsIn } from '../core/argument-words.js';
import {
  crowdFor,
  INJECTED,
  injectedFailure,
  NO_ANSWER,
  resultOfFailure,
  resultOfRuns,
  type Directive,
} from '../core/attempt.js';
import { explain } from '../core/errors.js';
import type { AttemptResult } from '../core/observation.js';
import type { RecordedFailure } from '../core/plan.js';
import {
  shortRetryMs,
  SITE_HEADER,
  STACK_HEADER,
  TRIAL_KEY,
  WAITS_HEADER,
  type RealWaits,
  type TrialHeader,
} from '../core/trial-memo.js';
import { abandonedTrials, currentAttempt, runningAttempts, type Attempt, type Harness } from './attempt.js';
import { hashArgs } from './hash-args.js';
import type { PgSessions } from './hooks/pg-sessions.js';
import type { Sockets } from './hooks/sockets.js';
import { LocalWork } from './local-work.js';
import { outlineResult } from './outline-result.js';
import { watchHeartbeats } from './watch-heartbeats.js';

type Settled = PromiseSettledResult<unknown>;

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity };

function resultOf(settled: Settled, finalTypes: string[] = []): AttemptResult {
  if (settled.status === 'fulfilled') return 'ok';
  const error = settled.reason as Error | undefined;
  if (error?.name === 'CompleteAsyncError') return 'ok';
  const failure = error instanceof ApplicationFailure ? error : undefined;
  const type = failure?.type ?? error?.constructor.name;
  return resultOfFailure({ type, nonRetryable: failure?.nonRetryable }, finalTypes);
}

/** The reason of an attempt that is to give no answer. */
const UNANSWERED = Symbol();

function errorOf({ cause, ...failure }: RecordedFailure): ApplicationFailure {
  return ApplicationFailure.create({ ...failure, cause: cause && errorOf(cause) });
}

function injected(directive: Directive | undefined): Settled | undefined {
  if (directive === 'time-out') return { status: 'rejected', reason: UNANSWERED };
  const failure = injectedFailure(directive);
  return failure && { status: 'rejected', reason: errorOf(failure) };
}

/** An activity can name its own back-off, which is shortened like any other. */
function ownBackOffMs(error: unknown): number | undefined {
  return error instanceof ApplicationFailure && error.nextRetryDelay
    ? msToNumber(error.nextRetryDelay)
    : undefined;
}

/** Reports each attempt to the harness, waits for its word, and carries it out. */
export function activityInterceptor(
  harness: Harness,
  sessions: PgSessions,
  sockets: Sockets,
  converter: () => PayloadConverter,
): ActivityInterceptorsFactory {
  async function run(
    attempt: Attempt,
    directive: Directive | undefined,
    body: () => Promise<unknown>,
    args: string,
    finalTypes?: string[],
  ): Promise<Settled> {
    const callers = [attempt];
    const before = sockets.traffic();
    let changedLocally = 0;
    async function call(caller: Attempt): Promise<Settled> {
      const local = (caller.local = new LocalWork());
      // In an async function, since an activity that is not may throw at once.
      const [settled] = await Promise.allSettled([(async () => currentAttempt.run(caller, body))()]);
      if (local.changedSomething) changedLocally++;
      return settled;
    }
    runningAttempts.add(attempt);
    const calls = [call(attempt)];
    if (directive === 'crowd') {
      // A process that has just started learns the size of its pool from the first caller.
      await Promise.race([sessions.poolUsed.promise, calls[0]]);
      while (callers.length < crowdFor(sessions.largestPool)) callers.push({ ...attempt, extra: true });
      calls.push(...callers.slice(1).map(call));
    }
    const runs = await Promise.all(calls);
    if (directive === 'run-twice') runs.push(await call(attempt));
    runningAttempts.delete(attempt);
    for (const caller of callers) caller.ended = true;

    const reported = runs.at(directive === 'run-twice' ? 1 : 0)!;
    const after = await harness.attemptRan(attempt.ref, {
      result: resultOfRuns([reported, ...runs].map((run) => resultOf(run, finalTypes))),
      runs: runs.length,
      changedLocally: changedLocally || undefined,
      returned: runs.flatMap((run) => (run.status === 'fulfilled' ? [outlineResult(run.value, args)] : [])),
      poolWasFull: callers.some(({ poolWasFull }) => poolWasFull) || undefined,
      proxies: Object.entries(sockets.traffic()).flatMap(([name, { sent }]) =>
        sent > before[name]!.sent ? name : [],
      ),
      refusedHost: attempt.refusedHost,
    });
    return injected(after) ?? reported;
  }

  return (context) => ({
    inbound: {
      async execute(input, next) {
        const { info } = context;
        const read = <T>(name: string): T | undefined =>
          input.headers[name] && defaultPayloadConverter.fromPayload<T>(input.headers[name]);
        // The retry policy comes in a header, since an activity that is dispatched eagerly is not told it.
        const { nonRetryableErrorTypes, ...header } = read<TrialHeader>(TRIAL_KEY) ?? { follows: [] };
        const waits = read<RealWaits>(WAITS_HEADER);
        const site = read<string>(SITE_HEADER);
        const args = inspect(input.args, WHOLE);
        const started = await harness.attemptStarted({
          ...header,
          waits,
          timeoutSavedMs: waits?.timeoutSavedMs,
          totalMs: waits ? waits.totalMs : info.scheduleToCloseTimeoutMs || undefined,
          stack: read<string[]>(STACK_HEADER),
          site: site && hashArgs(site),
          workflowId: info.workflowExecution?.workflowId ?? '',
          scheduling: `${info.workflowExecution?.runId}/${info.activityId}`,
          workflowType: info.workflowType ?? '',
          args: hashArgs(args, header.trial),
          words: wordsIn(input.args),
          activity: info.activityType,
          activityId: info.activityId,
          local: info.isLocal,
          temporalAttempt: info.attempt,
          timeoutMs: info.startToCloseTimeoutMs,
        });
        if (abandonedTrials.has(started?.ref.trial ?? header.trial ?? ''))
          throw new Error('Its worker has died');
        if (!started) return next(input);

        watchHeartbeats(context, started, harness, converter());
        const { ref, directive } = started;
        const attempt = { ref, activity: info.activityType };
        const settled =
          injected(directive) ??
          (await run(attempt, directive, () => next(input), args, nonRetryableErrorTypes));
        if (settled.status === 'fulfilled') {
          void harness.attemptEnded.asEvent(ref, 'ok');
          return settled.value;
        }
        if (settled.reason === UNANSWERED) {
          await harness.attemptEnded(ref, 'lost', NO_ANSWER);
          if (!info.isLocal) throw new CompleteAsyncError();
          // That would stop the worker, so a local activity outwaits its time-out, and answers when nobody listens.
          await sleep(2 * (info.startToCloseTimeoutMs || info.scheduleToCloseTimeoutMs));
          throw ApplicationFailure.retryable('It gave no answer', INJECTED);
        }
        const retryMs = ownBackOffMs(settled.reason);
        await harness.attemptEnded(
          ref,
          resultOf(settled, nonRetryableErrorTypes),
          explain(settled.reason),
          retryMs,
        );
        if (waits && retryMs)
          Object.assign(settled.reason as Error, { nextRetryDelay: shortRetryMs(retryMs) });
        throw settled.reason;
      },
    },
  });
}
