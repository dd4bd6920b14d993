// Reads from a run's commands and events what `sandbox/run-changes.ts` tells from inside it.
import type { HistoryEvent } from '../../core/history.js';
import type { RunEnd } from '../../core/observation.js';
import type { RunChange } from '../../core/trial-memo.js';
import { msOf, type Command } from './messages.js';
import type { SkippedTime } from './skipped-time.js';

/** Temporal's number for the parent close policy, which is also the default. */
const TERMINATE = 1;

/** A run's pending timers, and the children that it would leave behind. Its handlers cannot be seen. */
export class RunChanges {
  workflowType = '';
  /** When each is due on the workflow's clock, by its id. */
  private readonly timers = new Map<string, number>();
  /** The type of each, by its id. */
  private readonly children = new Map<string, string>();
  private retries = false;
  private changed = false;
  private fired = 0;
  private how?: RunEnd['how'];

  constructor(private readonly time: SkippedTime) {}

  /** As the worker sees it. It may be one that has been seen before. */
  event(event: HistoryEvent): void {
    const started = event.workflowExecutionStartedEventAttributes;
    if (started)
      [this.workflowType, this.retries] = [started.workflowType!.name!, Boolean(started.retryPolicy)];
    if (this.timers.delete(event.timerFiredEventAttributes?.timerId ?? '')) {
      this.fired++;
      this.changed = true;
    }
  }

  childEnded(workflowId: string): void {
    this.children.delete(workflowId);
  }

  command(command: Command): void {
    const [start, cancel] = [command.startTimerCommandAttributes, command.cancelTimerCommandAttributes];
    if (start) this.timers.set(start.timerId!, this.now + msOf(start.startToFireTimeout));
    if (cancel) this.timers.delete(cancel.timerId!);
    this.changed ||= Boolean(start ?? cancel);

    const child = command.startChildWorkflowExecutionCommandAttributes;
    if (child && Number(child.parentClosePolicy) <= TERMINATE)
      this.children.set(child.workflowId!, child.workflowType!.name!);

    if (command.continueAsNewWorkflowExecutionCommandAttributes) this.how = 'continued';
    else if (command.failWorkflowExecutionCommandAttributes) this.how = this.retries ? 'retried' : 'ended';
    else if (
      command.completeWorkflowExecutionCommandAttributes ??
      command.cancelWorkflowExecutionCommandAttributes
    )
      this.how = 'ended';
  }

  /** What has changed since it was last asked. */
  take(): RunChange | undefined {
    const { how, changed, fired } = this;
    [this.how, this.changed, this.fired] = [undefined, false, 0];
    const notable = how && (how !== 'ended' || this.children.size > 0);
    if (!notable && !changed && !(how && this.timers.size > 0)) return undefined;
    return {
      timersMs: how ? [] : [...this.timers.values()].map((due) => due - this.now),
      fired,
      end: notable ? { how, handlers: [], children: [...this.children.values()] } : undefined,
    };
  }

  private get now(): number {
    return Date.now() + this.time.totalMs;
  }
}
