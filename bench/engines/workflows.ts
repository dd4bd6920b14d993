// The one workflow, which interprets a program and notes all that it observes.
import * as workflow from '@temporalio/workflow';
import { ApplicationFailure, CancellationScope, condition, sleep } from '@temporalio/workflow';
import { describeError } from './describe-error.js';
import type {
  ActivityStep,
  ChildStep,
  InterruptStep,
  Message,
  ParallelStep,
  Program,
  ReceiveStep,
  ScopeStep,
  Step,
} from './program.js';
import { beginRun, note } from './trace.js';

const HOUR_MS = 3_600_000;

// Each workflow evaluates this module anew, so this state is its own.
const signals = new Set<string>();
let awaited: ReceiveStep | undefined;
let leftChild = false;

const ignore = (): void => {};

/** Timers pass only once all else is idle, so this waits for work whose end the workflow does not hear of. */
function settle(): Promise<void> {
  return CancellationScope.nonCancellable(() => sleep('10 minutes'));
}

async function observe<T>(branch: string, what: string, work: Promise<T>): Promise<T> {
  try {
    const result = await work;
    note(branch, `${what}: ${JSON.stringify(result) ?? 'done'}`);
    return result;
  } catch (error) {
    note(branch, `${what} threw ${describeError(error)}`);
    throw error;
  }
}

/** For work that may go on after it was cancelled. */
async function settlingIfCancelled<T>(work: () => Promise<T>): Promise<T> {
  const scope = CancellationScope.current();
  const wasCancelled = scope.consideredCancelled;
  try {
    return await work();
  } finally {
    if (scope.consideredCancelled && !wasCancelled) await settle();
  }
}

function schedule(step: ActivityStep): Promise<unknown> {
  const { name, behaviour, retry, cancellationType, local, timerBackOff } = step;
  const options = { startToCloseTimeout: 30_000, retry, cancellationType };
  const localRetryThreshold = timerBackOff ? 1 : undefined;
  const proxy = local
    ? workflow.proxyLocalActivities({ ...options, localRetryThreshold })
    : workflow.proxyActivities(options);
  return proxy[name]!(behaviour);
}

async function runInterrupt({ held, awaitHold, release }: InterruptStep, branch: string): Promise<unknown> {
  const scope = new CancellationScope();
  const holding = scope.run(() => observe(`${branch}/${held.name}`, 'held', schedule(held)));
  holding.catch(ignore);
  await schedule(awaitHold);
  scope.cancel();
  await schedule(release);
  if (held.cancellationType !== 'WAIT_CANCELLATION_COMPLETED') await settle();
  return holding;
}

async function runChild(step: ChildStep, branch: string): Promise<unknown> {
  const { id, then, program, cancellationType, parentClosePolicy, retry } = step;
  const workflowId = `${workflow.workflowInfo().workflowId}-${id}`;
  const options = { workflowId, cancellationType, parentClosePolicy, retry };
  const start = (): Promise<workflow.ChildWorkflowHandle<typeof interpret>> =>
    workflow.startChild(interpret, { ...options, args: [program] });
  const scope = new CancellationScope();
  const child = await scope.run(start);
  note(branch, `${id} started`);

  if (then === 'address-closed') {
    await child.result().catch(ignore);
    await observe(branch, 'late signal', child.signal('go', 'parent')).catch(ignore);
    return workflow.getExternalWorkflowHandle(workflowId).cancel();
  }
  if (then === 'duplicate') await observe(branch, 'duplicate', start().then(ignore)).catch(ignore);
  if (then === 'signal' || then === 'duplicate') await child.signal('go', 'parent');
  else if (then !== 'await') await condition(() => signals.has(workflowId));

  if (then === 'cancel-externally') await workflow.getExternalWorkflowHandle(workflowId).cancel();
  if (then === 'cancel') {
    scope.cancel();
    return child.result().finally(() => (cancellationType === 'WAIT_CANCELLATION_COMPLETED' ? 0 : settle()));
  }
  if (then !== 'leave') return child.result();
  leftChild = true;
  return settle();
}

async function runParallel({ join, branches, cancelsRest }: ParallelStep, branch: string): Promise<void> {
  const scope = new CancellationScope();
  const running = branches.map((steps, index) =>
    scope.run(() => runSteps(steps, `${branch}/${index}`).then(() => index)),
  );
  const ended = Promise.allSettled(running);
  const joins = {
    all: (): Promise<unknown> => Promise.all(running),
    race: (): Promise<unknown> => Promise.race(running),
    allSettled: (): Promise<unknown> => ended.then((results) => results.map(({ status }) => status)),
  };
  try {
    await observe(branch, join, joins[join]());
  } finally {
    if (cancelsRest) scope.cancel();
    await ended;
  }
}

function runScope({ kind, hours, body }: ScopeStep, branch: string): Promise<void> {
  const work = (): Promise<void> => runSteps(body, branch);
  if (kind === 'non-cancellable') return CancellationScope.nonCancellable(work);
  if (kind === 'timeout') return CancellationScope.withTimeout(hours! * HOUR_MS, work);
  const scope = new CancellationScope();
  const running = scope.run(work);
  scope.cancel();
  return running;
}

async function runReceive(step: ReceiveStep): Promise<unknown> {
  const signalled = (): boolean => signals.has(step.id);
  awaited = step;
  try {
    return await (step.timeoutHours
      ? condition(signalled, step.timeoutHours * HOUR_MS)
      : condition(signalled));
  } finally {
    awaited = undefined;
  }
}

async function runStep(step: Step, branch: string): Promise<unknown> {
  const { workflowId, parent } = workflow.workflowInfo();
  switch (step.type) {
    case 'activity':
      return step.cancellationType === 'ABANDON' ? settlingIfCancelled(() => schedule(step)) : schedule(step);
    case 'child':
      return settlingIfCancelled(() => runChild(step, branch));
    case 'interrupt':
      return runInterrupt(step, branch);
    case 'parallel':
      return runParallel(step, branch);
    case 'scope':
      return runScope(step, branch);
    case 'receive':
      return runReceive(step);
    case 'sleep':
      return sleep(step.hours * HOUR_MS);
    case 'condition':
      return condition(() => false, step.hours * HOUR_MS);
    case 'try':
      try {
        return await runSteps(step.body, branch);
      } catch (error) {
        if (!step.catch) throw error;
        return await runSteps(step.catch, branch);
      } finally {
        await runSteps(step.finally ?? [], branch);
      }
    case 'batch':
      return Promise.all(
        step.steps.map((each, index) => runSteps([each], `${branch}/${index}`).catch(ignore)),
      );
    case 'throw':
      throw ApplicationFailure.create({
        message: 'It gave up',
        type: 'Own',
        nonRetryable: step.nonRetryable,
      });
    case 'patched':
      return workflow.patched(step.id);
    case 'deprecate-patch':
      return workflow.deprecatePatch(step.id);
    case 'memo':
      workflow.upsertMemo({ [step.id]: branch });
      return Object.keys(workflow.workflowInfo().memo ?? {}).sort();
    case 'await-signal':
      return condition(() => signals.has('parent'));
    case 'await-cancel':
      return condition(() => false);
    case 'signal-parent':
      // The parent's cancellation may arrive before the signal's acknowledgement.
      return CancellationScope.nonCancellable(() =>
        workflow.getExternalWorkflowHandle(parent!.workflowId).signal('go', workflowId),
      );
  }
}

async function runSteps(steps: Step[], branch: string): Promise<void> {
  for (const step of steps)
    await observe(branch, 'name' in step ? step.name : step.type, runStep(step, branch));
}

function setHandlers(): void {
  type Update = Extract<Message, { type: 'update' }>;
  workflow.setHandler(workflow.defineSignal<[string]>('go'), (id) => void signals.add(id));
  workflow.setHandler(workflow.defineQuery<ReceiveStep | null>('awaited'), () => awaited ?? null);
  workflow.setHandler(workflow.defineQuery<number>('signals'), () => signals.size);
  workflow.setHandler(
    workflow.defineUpdate<string, [Update]>('update'),
    async ({ handler, awaits }) => {
      if (awaits) await runSteps([awaits], 'updates');
      if (handler === 'fails')
        throw ApplicationFailure.create({ message: 'The handler failed', type: 'Own' });
      return 'updated';
    },
    {
      validator({ handler }) {
        if (handler === 'rejects') throw new RangeError('The validator rejected it');
      },
    },
  );
}

export async function interpret({ steps, next, run = 0 }: Program): Promise<string> {
  beginRun(run);
  setHandlers();
  try {
    await runSteps(steps, 'main');
  } finally {
    if (leftChild) await settle();
  }
  if (next) await workflow.continueAsNew<typeof interpret>({ ...next, run: run + 1 });
  return `run ${run} ended`;
}
