import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { UsageError } from '../../core/errors.js';
import { brokeNothing } from '../../core/verdict.js';
import { poll } from '../../core/wait.js';
import { unlessGone } from '../../engines/temporal/unless-gone.js';
import { runCleanTrials, unplannedEnding } from '../../search/clean-trials.js';
import type { SuiteEnvironment } from '../environment.js';
import { GuardedTrials } from '../guarded-trials.js';
import type { RunState } from '../run-state.js';
import { scheduledRunner } from '../scheduled-runner.js';
import type { TrialScheduler } from '../scheduler/trial-scheduler.js';
import { CheckedSimulator } from '../simulation/checked-simulator.js';
import { fingerprintOf, queueOf, takeTrials, type SharedRun, type Terms } from './runner.js';

/** Up to the scheduling of the activity that shows the coordinator alive. */
const STARTED_EVENTS = 5;

function look(client: Client, id: string): Promise<WorkflowExecutionDescription | undefined> {
  return unlessGone(client.workflow.getHandle(id).describe());
}

type JoiningRun = SharedRun & Pick<RunState, 'file' | 'time' | 'atTimeOut'>;

/** They give a process that helps a run its baselines, and keep one whose services are broken from spoiling the run. */
export async function requireCleanTrials(
  run: JoiningRun,
  scheduler: TrialScheduler,
  environment: SuiteEnvironment,
  checked?: CheckedSimulator,
): Promise<void> {
  const suite = environment.suite.loaded;
  await scheduler.startWorker();
  const runner = scheduledRunner(run, scheduler, environment, {
    guarded: checked?.options.guarded,
    runPlan: checked && ((plan) => checked.run(plan)),
  });
  const clean = await runCleanTrials(runner, suite, Object.keys(suite.inputs));
  const broken = clean.find((trial) => !brokeNothing(trial));
  const problem = broken ? `${broken.id} does not pass.` : unplannedEnding(clean, suite);
  if (problem) throw new Error(`${run.options.join ? 'This machine did not join the run: ' : ''}${problem}`);
}

/** Works for another machine's run, until that has ended. Its verdicts are in that machine's report. */
export async function joinRun(
  run: JoiningRun,
  scheduler: TrialScheduler,
  environment: SuiteEnvironment,
): Promise<void> {
  const { name, waitSeconds } = run.options.join!;
  const suite = environment.suite.loaded;
  const { client } = scheduler;
  const id = queueOf(name, suite.name);

  const guarded = new GuardedTrials();
  const checking = { seed: run.options.seed, concurrency: scheduler.concurrency.shared, guarded };
  const checked = environment.simulator && new CheckedSimulator(environment, environment.simulator, checking);
  await requireCleanTrials(run, scheduler, environment, checked);

  run.progress.say(`Waiting for the run "${name}" to come to ${suite.name}`);
  if (!(await poll(1000 * waitSeconds, async () => (await look(client, id)) !== undefined)))
    throw new UsageError(
      `No run with --share ${name} came to ${suite.name} within ${waitSeconds} s. Check that the run has the same --share, --temporal and --namespace, or raise --wait.`,
    );
  const { fingerprint, realWaits } = (await look(client, id))!.memo as unknown as Terms;
  if (fingerprint !== fingerprintOf(suite))
    throw new UsageError(
      `The run has another version of saga-chaos, of ${suite.source} or of its workflows. Check out the same commit on both machines, and install its packages.`,
    );
  if (realWaits !== environment.realWaits)
    throw new UsageError('Give --real-waits to both the run and its workers, or to neither');

  await takeTrials(run, scheduler, environment, name, checked);
  run.progress.say(`Joined the run "${name}"`);
  for (let open = await look(client, id); open?.status.name === 'RUNNING'; open = await look(client, id)) {
    // Its one activity has timed out, and no coordinator is left to close it.
    if (open.historyLength > STARTED_EVENTS && !open.raw.pendingActivities?.length)
      throw new Error(`The machine that led the run "${name}" has gone`);
    await sleep(1000);
  }
  run.progress.say(`The run "${name}" has ended`);
}
