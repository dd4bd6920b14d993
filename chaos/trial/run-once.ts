import { randomBytes } from 'node:crypto';
import { UsageError } from '../core/errors.js';
import type { History } from '../core/history.js';
import type { Journal } from '../core/journal.js';
import type { Plan } from '../core/plan.js';
import type { WorkflowLocation } from '../core/trial.js';
import { deferred, poll } from '../core/wait.js';
import type { Stage } from '../run/environment.js';
import type { WorkerProcess } from '../worker/worker-process.js';
import { awaitRest } from './await-rest.js';
import { drainAttempts } from './drain.js';
import { LiveEvents } from './events/live-events.js';
import { Interactor } from './interactor.js';
import { LiveTrial } from './live-trial.js';
import { patienceMs } from './patience.js';
import { checkOwnInvariants, readWorld } from './read-world.js';
import { sagaOutcome } from './saga-outcome.js';
import { serviceNames } from './service-names.js';
import { startSaga } from './start-saga.js';
import { replayHistories, terminateWorkflows } from './trial-workflows.js';

export interface Execution {
  journal: Journal;
  workflow: WorkflowLocation;
  /** When the saga ended or was parked, from the start of the trial. */
  restMs: number;
  history: History;
}

/** Makes a trial known to the worker's hooks and the event path, under a new identity. */
function enrol(stage: Stage, worker: WorkerProcess, plan: Plan, closed: Promise<unknown>): LiveTrial {
  const { client, network, workers, fail, suite, path } = stage;
  const id = `t${randomBytes(6).toString('hex')}`;
  const trial = new LiveTrial({
    id,
    plan,
    worker,
    network,
    fail,
    steps: suite.definition.steps,
    proxies: Object.keys(stage.world.proxies ?? {}),
    limits: suite.definition.intercept ? (suite.definition.budget ?? {}) : undefined,
    serviceAt: serviceNames({ ...stage.world.env, service: stage.world.config }),
    saga: { client, workflowId: id, closed },
    slowMs: stage.timings.slowMs,
    companion() {
      const delivered = deferred<unknown>();
      const done = runOnce(stage, worker, { ...plan, faults: [] }, 0, ({ recorder }) =>
        delivered.resolve(
          recorder.next((entry) => entry.type === 'event-answered' && entry.result === 'accepted'),
        ),
      );
      return { delivered: delivered.promise, done: done.catch(fail) };
    },
  });
  workers.trials.set(id, trial);
  if (path) {
    trial.events = new LiveEvents({
      id,
      plan,
      path,
      fail,
      recorder: trial.recorder,
      invalidData: (data, event) => suite.definition.eventPath!.invalidData?.(data, event),
      striking: (fault, at) => trial.striking(fault, at),
    });
    path.trials.set(id, trial.events);
  }
  return trial;
}

/** One execution of the saga under a plan: start, wait, heal, drain, read. `tries` have missed before it. */
export async function runOnce(
  stage: Stage,
  worker: WorkerProcess,
  plan: Plan,
  tries: number,
  watch?: (trial: LiveTrial) => void,
): Promise<Execution> {
  const { workers, fail, suite } = stage;
  const { steps, reads } = suite.definition;
  const closed = deferred<string>();
  const trial = enrol(stage, worker, plan, closed.promise);
  const { id } = trial.setting;
  watch?.(trial);

  await startSaga(stage, trial, tries);
  sagaOutcome(stage, id).then(closed.resolve, fail);
  let closedMs: number | undefined;
  void closed.promise.then(() => (closedMs = trial.recorder.ms));
  const interactor = new Interactor(stage, trial);
  const rest = await awaitRest(stage, trial, closed.promise, interactor);
  const restMs = closedMs ?? trial.recorder.ms;
  interactor.stop();
  if (interactor.error && plan.faults.length === 0 && rest?.outcome !== 'compensated') {
    throw new UsageError(`${suite.source}: interact failed in a trial with no fault`, {
      cause: interactor.error,
    });
  }

  trial.heal();
  await drainAttempts(stage, trial, !rest);
  await trial.finish();

  const { entries } = trial.recorder;
  const learnt = {
    baseline: stage.baselines.get(plan.input),
    erratic: stage.timings.erratic(plan.input, entries),
  };
  const journal: Journal = {
    plan,
    steps,
    reads,
    limits: trial.setting.limits,
    ...learnt,
    entries,
    outcome: 'unfinished',
    left: [],
    ...rest,
  };
  if (rest) {
    Object.assign(journal, await readWorld(stage, trial, journal));
    await checkOwnInvariants(stage, trial, journal);
  }
  stage.path?.trials.delete(id);
  // Even a trial that cannot be judged must not leave the path broken for the next.
  await poll(patienceMs(stage), () => !trial.events?.working);
  const history = await replayHistories(stage, trial);
  workers.trials.delete(id);
  const isParked = rest?.outcome === 'needs-attention';
  const open = !rest || isParked || trial.workflows.size > 1 ? await terminateWorkflows(stage, trial) : [];
  const { taskQueue } = worker;
  const workflow = {
    namespace: stage.temporal.namespace,
    workflowId: id,
    taskQueue,
    parked: isParked ? open.at(-1) : undefined,
  };
  return { journal, workflow, restMs, history };
}
