// A timer keeps its real length on the server. To skip to it, the harness sends a signal, and the proxy shows that
// signal's event to the worker as the timer firing. The signal stays in the history, so a replay sees the same.
import { defaultPayloadConverter } from '@temporalio/common';
import type { HistoryEvent } from '../../core/history.js';
import { SKIP_SIGNAL } from '../../core/trial-memo.js';
import { fromMs, msOf } from './messages.js';

/** Temporal's number for a timer's event, and one that it does not have. */
const [TIMER_FIRED, UNKNOWN] = [18, 9999];

export interface TimerSkip {
  /** The id that the signal's event must get. With another, the workflow has moved on since it was seen idle. */
  eventId: number;
  timerId: string;
  startedEventId: number;
}

/** How far a trial's workflows have been moved ahead of the server's clock. */
export class SkippedTime {
  private readonly jumps: { after: number; totalMs: number }[] = [];
  /** Of the latest event that anyone has seen. Going by the server's own times keeps a replay the same. */
  private latest = 0;

  get totalMs(): number {
    return this.jumps.at(-1)?.totalMs ?? 0;
  }

  advance(ms: number): void {
    if (ms > 0) this.jumps.push({ after: this.latest, totalMs: this.totalMs + Math.ceil(ms) });
  }

  /** The event's time on the workflow's clock. */
  timeOf({ eventTime }: HistoryEvent): number {
    const real = msOf(eventTime);
    this.latest = Math.max(this.latest, real);
    return real + (this.jumps.findLast(({ after }) => real > after)?.totalMs ?? 0);
  }
}

function isSkipSignal(event: HistoryEvent): boolean {
  return event.workflowExecutionSignaledEventAttributes?.signalName === SKIP_SIGNAL;
}

/** The timer that the event fires in the worker's eyes, although it is a signal. */
export function skipIn(event: HistoryEvent): TimerSkip | undefined {
  if (!isSkipSignal(event)) return undefined;
  const [payload] = event.workflowExecutionSignaledEventAttributes!.input!.payloads!;
  const skip = defaultPayloadConverter.fromPayload<TimerSkip>(payload!);
  return skip.eventId === Number(event.eventId) ? skip : undefined;
}

/** The event as the worker is to see it. `skipped` has the start events of the run's timers that were skipped to. */
export function asWorkerSees(event: HistoryEvent, time: SkippedTime, skipped: Set<number>): HistoryEvent {
  const ms = time.timeOf(event);
  if (ms !== msOf(event.eventTime)) event.eventTime = fromMs(ms);
  const { eventId, eventTime } = event;

  const skip = skipIn(event);
  if (skip) {
    skipped.add(skip.startedEventId);
    const timerFiredEventAttributes = { timerId: skip.timerId, startedEventId: skip.startedEventId as never };
    return { eventId, eventTime, eventType: TIMER_FIRED, timerFiredEventAttributes };
  }
  const firedAgain = skipped.has(Number(event.timerFiredEventAttributes?.startedEventId));
  // Every SDK passes over such an event, as it would one from a newer server.
  if (firedAgain || isSkipSignal(event))
    return { eventId, eventTime, eventType: UNKNOWN, workerMayIgnore: true };
  return event;
}
