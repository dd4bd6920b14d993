// Running a workflow's completed tasks again, as a worker does that no longer has it in memory.
import type { Activation, Command, Completion, Job } from './messages.js';

/** An activation, and what the workflow made of it. */
export interface Step {
  activation: Activation;
  commands: Command[];
  flags: number[];
}

function rank(job: Job): number {
  if (job.initializeWorkflow) return 0;
  if (job.notifyHasPatch) return 1;
  if (job.signalWorkflow ?? job.doUpdate) return 2;
  return job.resolveActivity?.isLocal ? 4 : 3;
}

/** The order in which Core hands an activation's jobs over. */
export function inCoreOrder(jobs: Job[]): Job[] {
  return jobs.toSorted((a, b) => rank(a) - rank(b));
}

/** What Core compares on a replay: the commands' kinds, and the ids and types of what they start. */
function shapeOf(commands: Command[], withIds: boolean): string {
  const shapes = commands.flatMap((command) => {
    if (command.updateResponse) return [];
    const activity = command.scheduleActivity ?? command.scheduleLocalActivity;
    const child = command.startChildWorkflowExecution;
    const type = activity?.activityType ?? child?.workflowType ?? command.setPatchMarker?.patchId;
    return [command.variant, type, withIds ? (activity?.activityId ?? child?.workflowId) : undefined].join(
      ' ',
    );
  });
  return shapes.join();
}

/** Equal for runs that took the same way through their workflow. */
export function pathOf(steps: Step[]): string {
  const jobName = (job: Job): string =>
    [
      ...Object.keys(job),
      ...Object.keys(job.resolveActivity?.result ?? {}),
      job.signalWorkflow?.signalName,
    ].join(' ');
  return steps
    .map(({ activation, commands }) => `${activation.jobs!.map(jobName).join()}>${shapeOf(commands, false)}`)
    .join(';');
}

/** A history has its patches, and lacks the updates that were rejected. */
function fromHistory({ activation, commands, flags }: Step): Activation {
  const accepted = commands.flatMap(({ updateResponse }) =>
    updateResponse?.accepted ? updateResponse.protocolInstanceId : [],
  );
  const jobs = activation.jobs!.flatMap(({ doUpdate, ...job }) => {
    if (!doUpdate) return job;
    return accepted.includes(doUpdate.protocolInstanceId)
      ? { doUpdate: { ...doUpdate, runValidator: false } }
      : [];
  });
  const patches = commands.flatMap(({ setPatchMarker }) =>
    setPatchMarker ? { notifyHasPatch: { patchId: setPatchMarker.patchId } } : [],
  );
  return {
    ...activation,
    jobs: inCoreOrder([...jobs, ...patches]),
    isReplaying: true,
    availableInternalFlags: flags,
  };
}

export async function replay(
  steps: Step[],
  activate: (activation: Activation) => Promise<Completion | undefined>,
): Promise<'same' | 'differs' | 'lost'> {
  for (const step of steps) {
    const activation = fromHistory(step);
    if (activation.jobs!.length === 0) continue;
    const completion = await activate(activation);
    if (!completion) return 'lost';
    const commands = completion.successful?.commands as Command[] | undefined;
    if (!commands || shapeOf(commands, true) !== shapeOf(step.commands, true)) return 'differs';
  }
  return 'same';
}
