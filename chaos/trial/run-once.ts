import { randomBytes } from 'node:crypto';
import { WorkflowNotFoundError } from '@temporalio/client';
import type { History } from './replayer.js';
import { explain } from '../errors.js';
import type { Journal } from '../journal.js';
import type { Plan } from '../plan.js';
import { deferred } from '../wait.js';
import type { WorkerProcess } from '../worker/worker-process.js';
import { awaitRest } from './await-rest.js';
import { drainAttempts, readWorld } from './drain.js';
import { LiveTrial } from './live-trial.js';
import type { Stage } from './stage.js';
import { sagaOutcome, startSaga } from './start-saga.js';

export interface Execution {
  journal: Journal;
  workflowId: string;
  history: History;
}

function workflowsOf({ setting, attempts }: LiveTrial): string[] {
  return [...new Set([setting.saga.workflowId, ...attempts.map(({ info }) => info.workflowId)])];
}

/** Ends a trial's workflows that are still open: parked, stuck or interrupted. */
export async function terminateWorkflows({ client }: Stage, trial: LiveTrial): Promise<void> {
  for (const workflowId of workflowsOf(trial)) {
    await client.workflow
      .getHandle(workflowId)
      .terminate('The saga-chaos trial is over')
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
}

async function replayHistories(stage: Stage, trial: LiveTrial): Promise<History[]> {
  return Promise.all(
    workflowsOf(trial).map(async (workflowId) => {
      const history = await stage.client.workflow.getHandle(workflowId).fetchHistory();
      const error = await stage.replayer.replay(workflowId, history);
      if (error) trial.recorder.add({ type: 'replay-failed', error: explain(error) });
      return history;
    }),
  );
}

/** One execution of the saga under a plan: start, wait, heal, drain, read. */
export async function runOnce(
  stage: Stage,
  worker: WorkerProcess,
  plan: Plan,
  tries: number,
): Promise<Execution> {
  const { client, network, workers, fail, suite } = stage;
  const { steps } = suite.definition;
  const id = `t${randomBytes(6).toString('hex')}`;
  const workflowId = id;
  const closed = deferred<string>();
  const saga = { client, workflowId, closed: closed.promise };
  const trial = new LiveTrial({ id, plan, steps, worker, network, saga, fail });

  workers.trials.set(id, trial);
  await startSaga(stage, trial, tries);
  sagaOutcome(stage, workflowId).then(closed.resolve, fail);
  const rest = await awaitRest(stage, trial, closed.promise);

  trial.heal();
  await drainAttempts(stage, trial, !rest);
  await trial.finish();
  const world = rest && (await readWorld(stage, id));
  const [history] = await replayHistories(stage, trial);
  workers.trials.delete(id);
  if (!rest || rest.outcome === 'needs-attention') await terminateWorkflows(stage, trial);

  const { entries } = trial.recorder;
  const baseline = stage.baselines.get(plan.input);
  const journal = { plan, steps, baseline, entries, outcome: 'unfinished', left: [], ...rest, ...world };
  return { journal, workflowId, history: history! };
}
