import { drainAttempts } from './drain.js';
import type { Rest, SagaRequest } from './engine.js';
import { EntityWatch } from './entity.js';
import { Interactor } from './interactor.js';
import type { LiveTrial } from './live-trial.js';
import { cutShort } from './short-timeouts.js';
import { stuck } from './stuck.js';
import type { Recipient } from './timing/message-router.js';
import { watchStart } from './timing/resent-start.js';

export interface RanSaga {
  trial: LiveTrial;
  /** Absent if it never came to rest. */
  rest?: Rest;
  restMs: number;
  cutShort: string[];
  /** What the suite's `interact` threw. */
  error?: unknown;
}

async function awaitRest(trial: LiveTrial): Promise<Pick<RanSaga, 'rest' | 'restMs' | 'error'>> {
  const { saga, recorder, schedule } = trial;
  let closedMs: number | undefined;
  void saga.closed.then(() => (closedMs = recorder.ms));
  const interactor = new Interactor(trial.options.suite, saga.handle);
  // A sender that has no answer yet has no further move to make.
  async function senderWaits(): Promise<boolean> {
    if (!schedule.holding || schedule.messages.unanswered === 0) return interactor.isWaiting();
    interactor.wake();
    return true;
  }
  const { suite, plan, baselines } = trial.options;
  const { entity } = suite.definition;
  const watch =
    entity && new EntityWatch(entity, plan.faults.length === 0, baselines.get(plan.input)?.waitsMs);
  async function entityAtRest(timerMs?: number): Promise<Rest | undefined> {
    const idle = { timerMs, timersPassed: saga.clock.timersPassed, interacted: interactor.done };
    const rest = watch ? watch.rest(idle) : undefined;
    return rest && (await suite.atRest(trial.id)) ? rest : undefined;
  }
  const rest = await saga.awaitRest({
    mayPassTime: async () => (await senderWaits()) && schedule.mayPassTime(),
    entityAtRest: watch ? entityAtRest : undefined,
    holding: () => schedule.holding,
    move: async (timerMs, isStill) =>
      (closedMs === undefined && !(await senderWaits())) || schedule.move(timerMs, isStill),
    stuck: () => stuck(trial),
  });
  interactor.stop();
  return { rest, restMs: closedMs ?? recorder.ms, error: interactor.error };
}

/** An attempt that outlived the saga may have left work for a reconciler, which `atRest` knew nothing of. */
async function awaitRestAgain(trial: LiveTrial, rest: Rest): Promise<Rest | undefined> {
  if (rest.outcome === 'needs-attention' || rest.open || (await trial.options.suite.atRest(trial.id)))
    return rest;
  const again = await trial.saga.awaitRest({
    mayPassTime: () => Promise.resolve(true),
    holding: () => trial.schedule.holding,
    move: (timerMs, isStill) => trial.schedule.move(timerMs, isStill),
    stuck: () => stuck(trial),
  });
  await drainAttempts(trial, !again);
  return again;
}

/** Start, wait, heal, drain. */
export async function runSaga(trial: LiveTrial, request: SagaRequest): Promise<RanSaga> {
  const { id, schedule, attempts, options } = trial;
  const recipient: Recipient = {
    owns: (workflowId) =>
      workflowId.includes(id) || attempts.some(({ info }) => info.workflowId === workflowId),
    receive: (message) => schedule.messages.receive(message),
  };
  options.messageRouter.recipients.add(recipient);
  const resent = watchStart(trial);
  await trial.saga.start(request);
  let ended = await awaitRest(trial);
  if (ended.rest && (await resent.atRest())) {
    const again = await awaitRest(trial);
    // The first caller has been told that the saga completed, and nothing takes that back.
    ended = ended.rest.outcome === 'completed' && again.rest ? ended : again;
  }

  for (const { at, info } of attempts)
    if (info.workflowId !== id) options.timings.noteWorkflow(at.activity, info.workflowType);
  const hurried = cutShort(trial);
  options.messageRouter.recipients.delete(recipient);
  schedule.holds.releaseAll();
  trial.injector.heal();
  await drainAttempts(trial, !ended.rest);
  if (ended.rest && !trial.busy) ended.rest = await awaitRestAgain(trial, ended.rest);
  await trial.finish();
  await options.stores?.finish(trial, options.suite.patienceMs);
  return { ...ended, trial, cutShort: hurried };
}
