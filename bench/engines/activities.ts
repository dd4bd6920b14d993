import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { deferred, type Deferred } from '../../chaos/core/wait.js';
import { LISTED_TYPE, type Behaviour } from './program.js';

export const ACTIVITY_NAMES = Array.from({ length: 80 }, (_, index) => `a${index + 1}`);

const holds = new Map<string, Record<'started' | 'released', Deferred<void>>>();

function holdOf(activity: string): Record<'started' | 'released', Deferred<void>> {
  const key = `${Context.current().info.workflowExecution?.runId}/${activity}`;
  if (!holds.has(key)) holds.set(key, { started: deferred(), released: deferred() });
  return holds.get(key)!;
}

/** Only a first heartbeat is sent at once, so it is kept until the cancellation has been requested. */
async function hold(then: Extract<Behaviour, { does: 'hold' }>['then']): Promise<string> {
  const context = Context.current();
  const { started, released } = holdOf(context.info.activityType);
  started.resolve();
  await released.promise;
  if (then === 'return') return 'released';
  while (!context.cancellationSignal.aborted) {
    context.heartbeat('waiting');
    await sleep(10);
  }
  if (then === 'fail-on-cancel')
    throw ApplicationFailure.retryable('It failed on being cancelled', 'Passing');
  return then === 'ignore-cancel' ? 'finished anyway' : context.cancelled;
}

async function behave(behaviour: Behaviour): Promise<unknown> {
  const context = Context.current();
  const { attempt } = context.info;
  const details: unknown = context.info.heartbeatDetails;
  switch (behaviour.does) {
    case 'succeed':
      return { attempt };
    case 'refuse':
      throw ApplicationFailure.nonRetryable('It was refused', 'Refused', attempt);
    case 'fail-as-listed':
      throw ApplicationFailure.retryable('It failed with a listed type', LISTED_TYPE);
    case 'hold':
      return hold(behaviour.then);
    case 'await-hold':
      return holdOf(behaviour.held).started.promise;
    case 'release':
      return holdOf(behaviour.held).released.resolve();
  }
  if (attempt > behaviour.times) return { attempt, details };
  const message = `Attempt ${attempt} failed`;
  if (behaviour.does === 'throw-plain') throw new RangeError(message);
  if (behaviour.does === 'heartbeat') for (const beat of [1, 2]) context.heartbeat({ attempt, beat });
  const nextRetryDelay = behaviour.does === 'name-delay' ? '400ms' : undefined;
  throw ApplicationFailure.create({ message, type: 'Passing', nextRetryDelay });
}

export const activities = Object.fromEntries(ACTIVITY_NAMES.map((name) => [name, behave]));
