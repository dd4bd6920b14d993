import { defaultPayloadConverter } from '@temporalio/common';
import type { Client } from '@temporalio/client';
import type { HistoryEvent } from '../../core/history.js';
import { SKIP_SIGNAL, type Timers } from '../../core/trial-memo.js';
import { Clock } from '../temporal/clock.js';
import { msOf } from './messages.js';
import { skipIn, type SkippedTime, type TimerSkip } from './skipped-time.js';
import { isNotFound } from './uplink.js';

/** Whether a signal or a cancellation of its own is on its way to another workflow. */
function isSending(events: HistoryEvent[]): boolean {
  const count = (keys: (keyof HistoryEvent)[]): number =>
    events.filter((event) => keys.some((key) => event[key])).length;
  return (
    count([
      'signalExternalWorkflowExecutionInitiatedEventAttributes',
      'requestCancelExternalWorkflowExecutionInitiatedEventAttributes',
    ]) >
    count([
      'externalWorkflowExecutionSignaledEventAttributes',
      'signalExternalWorkflowExecutionFailedEventAttributes',
      'externalWorkflowExecutionCancelRequestedEventAttributes',
      'requestCancelExternalWorkflowExecutionFailedEventAttributes',
    ])
  );
}

/** The clock of a trial whose workflows the harness cannot ask: it reads their timers from their histories. */
export class ProxiedClock extends Clock {
  /** Each workflow's earliest timer, as it was last read. */
  private readonly earliest = new Map<string, TimerSkip>();

  constructor(
    client: Client,
    private readonly time: SkippedTime,
  ) {
    super(client);
  }

  protected override async timers(workflowIds: string[]): Promise<Map<string, Timers>> {
    const timers = new Map<string, Timers>();
    for (const id of workflowIds) {
      const events = (await this.client.workflow.getHandle(id).fetchHistory()).events!;
      if (isSending(events)) return new Map();
      const pending = this.pendingIn(events);
      const [first] = pending;
      if (first)
        this.earliest.set(id, { eventId: events.length + 1, timerId: first.id, startedEventId: first.seq });
      timers.set(id, { pending, sending: false, version: String(events.length) });
    }
    return timers;
  }

  /** Fires one timer in each workflow. A further one that is due has its turn at the next look. */
  protected override async skip(timers: Map<string, Timers>, to: number): Promise<void> {
    this.owedMs = 0;
    this.time.advance(to - Date.now());
    for (const [workflowId, { pending }] of timers) {
      if (!pending[0] || pending[0].at > to) continue;
      // Past the suite's converter, since the proxy has to read it.
      const payloads = [defaultPayloadConverter.toPayload(this.earliest.get(workflowId))];
      await this.client.workflowService
        .signalWorkflowExecution({
          namespace: this.client.options.namespace,
          workflowExecution: { workflowId },
          signalName: SKIP_SIGNAL,
          input: { payloads },
        })
        .catch((error: unknown) => {
          if (!isNotFound(error)) throw error;
        });
    }
  }

  private pendingIn(events: HistoryEvent[]): { id: string; seq: number; at: number }[] {
    const pending = new Map<number, { id: string; seq: number; at: number }>();
    for (const event of events) {
      const [seq, startedAt] = [Number(event.eventId), this.time.timeOf(event) - this.time.totalMs];
      const started = event.timerStartedEventAttributes;
      if (started)
        pending.set(seq, { id: started.timerId!, seq, at: startedAt + msOf(started.startToFireTimeout) });
      const ended = event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes ?? skipIn(event);
      if (ended) pending.delete(Number(ended.startedEventId));
    }
    return [...pending.values()].sort((a, b) => a.at - b.at);
  }
}
