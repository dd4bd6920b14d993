import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { UsageError } from '../errors.js';
import type { Run } from '../run/run.js';
import type { Job } from '../trial/batch-workflow.js';
import { BATCH } from '../trial/conductor.js';
import type { Stage } from '../trial/stage.js';
import { fingerprintOf, queueOf, takeTrials, unpack } from './member.js';
import type { Ended, Terms } from './member.js';

/** Has the jobs run on any machine. Resolves to those that are left for this one. */
export type Share = (
  jobs: Job[],
  stop: () => boolean,
  hear: (index: number, ended: Ended) => void,
) => Promise<Job[]>;

/** Opens a suite's search to `saga-chaos worker`. */
export async function leadRun(run: Run, stage: Stage, name: string): Promise<Share> {
  const conductor = run.conductor!;
  const { suite, realWaits } = stage;
  const memo = { fingerprint: fingerprintOf(suite), realWaits } satisfies Terms;
  const open = await conductor.client.workflow
    .start('openRun', {
      workflowId: queueOf(name, suite.name),
      taskQueue: conductor.taskQueue,
      memo,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    })
    .catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      throw new UsageError(`--share ${name} has been used on this server. Give each run a name of its own.`);
    });
  run.host.onClose(() => open.terminate('The run is over'));
  await takeTrials(run, stage, name);

  return async (jobs, stop, hear) => {
    const waiting = new Map(jobs.map((job) => [job.index, job]));
    const left: Job[] = [];
    conductor.hear = (index, packed) => {
      const job = waiting.get(index);
      // Temporal may deliver a result twice.
      if (waiting.delete(index)) {
        if (packed === null) left.push(job!);
        else hear(index, unpack(packed));
      }
      return Promise.resolve(!stop());
    };
    for (const exclusive of [false, true]) {
      while (!stop()) {
        const batch = [...waiting.values()].filter((job) => job.exclusive === exclusive).slice(0, BATCH);
        if (batch.length === 0) break;
        await conductor.execute('sharedBatch', [queueOf(name, suite.name, exclusive), batch]);
      }
    }
    return left;
  };
}
