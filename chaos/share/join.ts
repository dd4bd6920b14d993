import { WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { UsageError } from '../errors.js';
import { runCleanTrials } from '../explore/clean-trials.js';
import type { Run } from '../run/run.js';
import { stageRunner } from '../run/stage-runner.js';
import type { Stage } from '../trial/stage.js';
import { poll } from '../wait.js';
import { fingerprintOf, queueOf, takeTrials } from './member.js';
import type { Terms } from './member.js';

function look(client: Client, id: string): Promise<WorkflowExecutionDescription | undefined> {
  return client.workflow
    .getHandle(id)
    .describe()
    .catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    });
}

/** Works for another machine's run, until that has ended. Its verdicts are in that machine's report. */
export async function joinRun(run: Run, stage: Stage): Promise<void> {
  const { name, waitSeconds } = run.options.join!;
  const { suite } = stage;
  const { client } = run.conductor!;
  const id = queueOf(name, suite.name);

  // They give it its baselines, and keep a machine whose services are broken from spoiling the run.
  const clean = await runCleanTrials(stageRunner(run, stage), suite, Object.keys(suite.inputs));
  const broken = clean.find(({ verdict }) => verdict !== 'passed');
  if (broken) throw new Error(`${broken.id} does not pass on this machine, so it did not join the run`);

  run.progress.say(`Waiting for the run "${name}" to come to ${suite.name}`);
  if (!(await poll(1000 * waitSeconds, async () => (await look(client, id)) !== undefined)))
    throw new UsageError(`No run with --share ${name} came to ${suite.name} within ${waitSeconds} s`);
  const { fingerprint, realWaits } = (await look(client, id))!.memo as unknown as Terms;
  if (fingerprint !== fingerprintOf(suite))
    throw new UsageError(`The run has another version of saga-chaos, of ${suite.source} or of its workflows`);
  if (realWaits !== stage.realWaits)
    throw new UsageError('Give --real-waits to both the run and its workers, or to neither');

  await takeTrials(run, stage, name);
  run.progress.say(`Joined the run "${name}"`);
  // How it ends is the leader's to report.
  await client.workflow
    .getHandle(id)
    .result()
    .catch((error: unknown) => {
      if (!(error instanceof WorkflowFailedError)) throw error;
    });
  run.progress.say(`The run "${name}" has ended`);
}
