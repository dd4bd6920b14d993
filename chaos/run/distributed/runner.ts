import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { EndedTrial } from '../../store/run-folder.js';
import { VERSION } from '../../store/versions.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import type { SuiteEnvironment } from '../environment.js';
import { GuardedTrials } from '../guarded-trials.js';
import type { RunState } from '../run-state.js';
import type { Job } from '../scheduler/batch-workflow.js';
import type { TrialScheduler } from '../scheduler/trial-scheduler.js';
import type { CheckedSimulator } from '../simulation/checked-simulator.js';
import { withHeartbeat } from './heartbeat.js';
import { HEARTBEAT_MS, MOST_PACKED, type RunnerActivities } from './workflows.js';

export type SharedRun = Pick<
  RunState,
  'options' | 'folder' | 'progress' | 'host' | 'ended' | 'fail' | 'trialFailed'
>;

/** What a machine has to agree on before it takes a trial. */
export interface Terms {
  fingerprint: string;
  realWaits: boolean;
}

/** Also the id of the workflow that says that the run is open. */
export function queueOf(name: string, suite: string, exclusive = false): string {
  return `saga-chaos/${name}/${suite}${exclusive ? '/exclusive' : ''}`;
}

/** It catches another version or another suite, but not every change to what those files import. */
export function fingerprintOf({ file, workflowsPath }: LoadedSuite): string {
  return createHash('sha256')
    .update(VERSION)
    .update(readFileSync(file))
    .update(workflowsPath ? readFileSync(workflowsPath) : '')
    .digest('hex');
}

/** `gaveUp`: why its machine has stopped using the simulator. */
type Packed = EndedTrial & { gaveUp?: string };

/** A violation may not come back when it is run again, so it sheds its history, and then its entries, to fit. */
export function pack(ended: Packed): string | null {
  const { trial, journal, gaveUp } = ended;
  const lighter =
    trial.verdict === 'violated'
      ? [
          { trial, journal, gaveUp },
          { trial, journal: { ...journal, entries: [] }, gaveUp },
        ]
      : [];
  for (const form of [ended, ...lighter]) {
    const packed = gzipSync(JSON.stringify(form)).toString('base64');
    if (packed.length <= MOST_PACKED) return packed;
  }
  return null;
}

export function unpack(packed: string): Packed {
  return JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString()) as Packed;
}

export type TryPlan = (job: Job) => Promise<Packed>;

/** Runs jobs for another process, to which it gives their trials with no secrets in them. */
export function planTrier(
  run: SharedRun,
  environment: SuiteEnvironment,
  checked?: CheckedSimulator,
): TryPlan {
  const guarded = checked?.options.guarded ?? new GuardedTrials();
  return async ({ plan, alone, shared, simulated }) => {
    const trying =
      checked && simulated
        ? checked.run(plan, shared)
        : guarded.run(environment, plan, alone, shared ? 1 : undefined);
    const { trial, execution } = await trying
      .finally(() => guarded.settle(plan))
      .catch((cause: unknown) => {
        run.trialFailed(cause);
        throw cause;
      });
    // Its servers may have been going down under it.
    if (run.ended) throw new Error('This machine has left the run');
    const { folder } = run;
    return { trial: folder.secrets.masked(trial), ...folder.keep(trial, execution), gaveUp: checked?.gaveUp };
  };
}

/** Takes the run's trials from its task queues, and runs them on this machine. */
export async function takeTrials(
  run: SharedRun,
  scheduler: TrialScheduler,
  environment: SuiteEnvironment,
  name: string,
  checked?: CheckedSimulator,
): Promise<void> {
  const { address, namespace, security } = environment.temporal;
  const tryHere = planTrier(run, environment, checked);
  let taken = 0;
  const tryPlan: RunnerActivities['tryPlan'] = async (job) => {
    const ended = await withHeartbeat(tryHere(job));
    if (run.options.join) run.progress.show(`${environment.suite.name}: ran ${++taken} trials`);
    return pack(ended);
  };

  const connection = await NativeConnection.connect({ address, ...security });
  for (const exclusive of [false, true]) {
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue: queueOf(name, environment.suite.name, exclusive),
      activities: { tryPlan },
      // Each machine has an event path of its own, so a trial has to be alone only there.
      maxConcurrentActivityTaskExecutions: exclusive ? 1 : scheduler.concurrency.shared,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    });
    worker.run().catch(run.fail);
    run.host.onClose(() => worker.getState() === 'RUNNING' && worker.shutdown());
  }
}
