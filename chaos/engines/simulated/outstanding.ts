// Core's rules for what a workflow has started and may yet cancel.
import { ABANDONS_SAFELY } from '../../worker/sdk-internals.js';
import { activityCancelled, CANCELLED, childCancelled, childFailure } from './failures.js';
import { localCancelled } from './local-activity.js';
import {
  ActivityCancellationType,
  ChildWorkflowCancellationType,
  type Command,
  type Job,
  type ScheduleLocalActivity,
} from './messages.js';

/** The part of a workflow task that has yet to leave the worker. */
export interface Unsent {
  /** For the server, when the task ends. */
  commands: Command[];
  /** For the workflow's next activation in this task. */
  jobs: Job[];
}

function keyOfCommand(command: Command): string | undefined {
  const { scheduleActivity, scheduleLocalActivity, startTimer, startChildWorkflowExecution: child } = command;
  const activity = scheduleActivity ?? scheduleLocalActivity;
  const signal = command.signalExternalWorkflowExecution;
  if (activity) return `activity ${activity.seq}`;
  if (startTimer) return `timer ${startTimer.seq}`;
  if (child) return `child ${child.seq}`;
  return signal ? `signal ${signal.seq}` : undefined;
}

function keyOfJob(job: Job): string | undefined {
  const child = job.resolveChildWorkflowExecutionStart ?? job.resolveChildWorkflowExecution;
  if (job.resolveActivity) return `activity ${job.resolveActivity.seq}`;
  if (job.fireTimer) return `timer ${job.fireTimer.seq}`;
  if (child) return `child ${child.seq}`;
  return job.resolveSignalExternalWorkflow ? `signal ${job.resolveSignalExternalWorkflow.seq}` : undefined;
}

/** The commands whose result the workflow has not been given. */
export class Outstanding {
  constructor(
    private readonly abandonsSafely = ABANDONS_SAFELY,
    private readonly commands = new Map<string, Command & { runId?: string }>(),
  ) {}

  get localActivities(): ScheduleLocalActivity[] {
    return [...this.commands.values()].flatMap((command) => command.scheduleLocalActivity ?? []);
  }

  /** To go back to, should the task fail. */
  copy(): Outstanding {
    return new Outstanding(this.abandonsSafely, new Map(this.commands));
  }

  /** Whether the workflow is to be given this job. It is not told the end of what it has stopped waiting for. */
  admits(job: Job): boolean {
    const key = keyOfJob(job);
    const command = key && this.commands.get(key);
    const runId = job.resolveChildWorkflowExecutionStart?.succeeded?.runId;
    if (command && runId) command.runId = runId;
    else if (command) this.commands.delete(key);
    return !key || command !== undefined;
  }

  /** Takes a command from the workflow. `cancelLocal` returns whether that local activity had started. */
  take(command: Command, unsent: Unsent, cancelLocal: (seq: number, tell: boolean) => boolean): void {
    const key = keyOfCommand(command);
    if (key) this.commands.set(key, command);
    if (command.cancelTimer) this.cancelTimer(command, unsent);
    else if (command.requestCancelActivity) this.cancelActivity(command, unsent);
    else if (command.requestCancelLocalActivity) this.cancelLocalActivity(command, unsent, cancelLocal);
    else if (command.cancelChildWorkflowExecution) this.cancelChild(command, unsent);
    else if (command.cancelSignalWorkflow) this.cancelSignal(command, unsent);
    else unsent.commands.push(command);
  }

  /** What is cancelled in the task that started it never reaches the server. */
  private withdraw(key: string, { commands }: Unsent): boolean {
    const index = commands.indexOf(this.commands.get(key)!);
    if (index >= 0) commands.splice(index, 1);
    return index >= 0;
  }

  private cancelTimer(cancel: Command, unsent: Unsent): void {
    const key = `timer ${cancel.cancelTimer!.seq}`;
    if (this.commands.has(key) && !this.withdraw(key, unsent)) unsent.commands.push(cancel);
    this.commands.delete(key);
  }

  private cancelActivity(cancel: Command, unsent: Unsent): void {
    const { seq } = cancel.requestCancelActivity!;
    const activity = this.commands.get(`activity ${seq}`)?.scheduleActivity;
    if (!activity) return;
    const sent = !this.withdraw(`activity ${seq}`, unsent);
    const { ABANDON, WAIT_CANCELLATION_COMPLETED } = ActivityCancellationType;
    if (sent && activity.cancellationType === ABANDON && !this.abandonsSafely)
      throw new Error('abandoning an activity is simulated only on SDK 1.28');
    if (sent && activity.cancellationType !== ABANDON) unsent.commands.push(cancel);
    if (!sent || activity.cancellationType !== WAIT_CANCELLATION_COMPLETED)
      unsent.jobs.push({ resolveActivity: { seq, result: activityCancelled(activity) } });
  }

  private cancelLocalActivity(
    cancel: Command,
    unsent: Unsent,
    cancelLocal: (seq: number, tell: boolean) => boolean,
  ): void {
    const { seq } = cancel.requestCancelLocalActivity!;
    const activity = this.commands.get(`activity ${seq}`)?.scheduleLocalActivity;
    if (!activity) return;
    const { ABANDON, WAIT_CANCELLATION_COMPLETED } = ActivityCancellationType;
    const started = cancelLocal(seq!, activity.cancellationType !== ABANDON);
    if (!started || activity.cancellationType !== WAIT_CANCELLATION_COMPLETED)
      unsent.jobs.push({ resolveActivity: { seq, isLocal: true, result: localCancelled(activity) } });
  }

  private cancelChild(cancel: Command, unsent: Unsent): void {
    const { childWorkflowSeq: seq, reason } = cancel.cancelChildWorkflowExecution!;
    const { startChildWorkflowExecution: child, runId } = this.commands.get(`child ${seq}`) ?? {};
    if (!child) return;
    if (this.withdraw(`child ${seq}`, unsent)) {
      const message = `Child Workflow Execution cancelled before scheduled: ${reason ?? ''}`;
      const cancelled = { failure: childFailure(child, message, CANCELLED) };
      return void unsent.jobs.push({ resolveChildWorkflowExecutionStart: { seq, cancelled } });
    }
    const { ABANDON, TRY_CANCEL } = ChildWorkflowCancellationType;
    if (child.cancellationType !== ABANDON) unsent.commands.push(cancel);
    if (child.cancellationType !== ABANDON && child.cancellationType !== TRY_CANCEL) return;
    if (!this.abandonsSafely)
      throw new Error('cancelling a child without waiting for it is simulated only on SDK 1.28');
    unsent.jobs.push({
      resolveChildWorkflowExecution: { seq, result: childCancelled({ ...child, runId }) },
    });
  }

  private cancelSignal(cancel: Command, unsent: Unsent): void {
    const { seq } = cancel.cancelSignalWorkflow!;
    const failure = { message: 'Signal was cancelled before being sent', ...CANCELLED };
    if (this.withdraw(`signal ${seq}`, unsent))
      unsent.jobs.push({ resolveSignalExternalWorkflow: { seq, failure } });
  }
}
