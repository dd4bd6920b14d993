import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { UsageError } from '../../core/errors.js';
import type { EndedTrial } from '../../store/run-folder.js';
import type { SuiteEnvironment } from '../environment.js';
import type { Job } from '../scheduler/batch-workflow.js';
import { BATCH, type TrialScheduler } from '../scheduler/trial-scheduler.js';
import type { CheckedSimulator } from '../simulation/checked-simulator.js';
import { fingerprintOf, queueOf, takeTrials, unpack, type SharedRun, type Terms } from './runner.js';

/** Has the jobs run on any machine. Resolves to those that are left for this one. */
export type Share = (
  jobs: Job[],
  stop: () => boolean,
  hear: (index: number, ended: EndedTrial) => void,
) => Promise<Job[]>;

/** Opens a suite's search to `saga-chaos worker`. */
export async function coordinateRun(
  run: SharedRun,
  scheduler: TrialScheduler,
  environment: SuiteEnvironment,
  name: string,
  checked?: CheckedSimulator,
): Promise<Share> {
  const { suite, realWaits } = environment;
  await scheduler.startWorker();
  const memo = { fingerprint: fingerprintOf(suite.loaded), realWaits } satisfies Terms;
  const open = await scheduler.client.workflow
    .start('openRun', {
      workflowId: queueOf(name, suite.name),
      taskQueue: scheduler.taskQueue,
      memo,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    })
    .catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      throw new UsageError(`--share ${name} has been used on this server. Give each run a name of its own.`);
    });
  run.host.onClose(() => open.terminate('The run is over'));
  await takeTrials(run, scheduler, environment, name, checked);

  return async (jobs, stop, hear) => {
    const waiting = new Map(jobs.map((job) => [job.index, job]));
    const left: Job[] = [];
    scheduler.hear = (index, packed) => {
      const job = waiting.get(index);
      // Temporal may deliver a result twice.
      if (waiting.delete(index) && packed === null) left.push(job!);
      else if (job && packed !== null) {
        const { gaveUp, ...ended } = unpack(packed);
        if (gaveUp) checked?.giveUp(gaveUp);
        if (!checked?.gaveUp || ended.trial.engine !== 'simulated') hear(index, ended);
      }
      return Promise.resolve(!stop());
    };
    for (const exclusive of [false, true]) {
      while (!stop()) {
        const batch = [...waiting.values()].filter((job) => job.exclusive === exclusive).slice(0, BATCH);
        if (batch.length === 0) break;
        await scheduler.execute('sharedBatch', [queueOf(name, suite.name, exclusive), batch]);
      }
    }
    return left;
  };
}
