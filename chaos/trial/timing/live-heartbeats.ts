import type { Payload } from '@temporalio/common';
import { HEARTBEAT, pointId, sameOccurrence, type Plan, type Point } from '../../core/plan.js';
import type { Recorder } from '../../core/recorder.js';
import type { Injection, Killable } from '../../faults/contexts.js';
import { kindOf } from '../../faults/kinds.js';
import type { AttemptOrders } from '../../worker/rpc.js';
import type { LiveAttempt } from '../engine.js';

export interface HeartbeatsOptions {
  plan: Plan;
  recorder: Recorder;
  worker: Killable;
  injection(fault: number, at: Point): Injection;
}

/** Numbers a trial's heartbeats, and lands the plan's faults on them. Their details stay out of the journal. */
export class LiveHeartbeats {
  /** An activity does not wait for its heartbeat, so its next report waits for the fault instead. */
  injecting?: Promise<unknown>;
  /** For each attempt, those that it began with, and then each heartbeat's. */
  private readonly details = new Map<LiveAttempt, (Payload | undefined)[]>();
  private readonly resumed: { at: Point; details?: Payload }[] = [];

  constructor(private readonly options: HeartbeatsOptions) {}

  add(attempt: LiveAttempt, details: Payload, began?: Payload): void {
    const { plan, recorder, worker } = this.options;
    if (!attempt.open) return;
    const all = [...(this.details.get(attempt) ?? [began]), details];
    this.details.set(attempt, all);
    const at = { ...attempt.at, call: HEARTBEAT, nth: all.length - 1 };
    recorder.add({ type: 'heartbeat', at });

    const index = plan.faults.findIndex((fault) => pointId(fault.at) === pointId(at));
    const kind = plan.faults[index] && kindOf(plan.faults[index]);
    if (kind?.target !== 'heartbeat') return;
    attempt.faulted = true;
    const injection = this.options.injection(index, at);
    const resumeFrom = (nth: number): unknown => this.resumed.push({ at, details: all[nth] });
    const injecting = (this.injecting = Promise.resolve(kind.inject({ ...injection, worker, resumeFrom })));
    injection.later(() => injecting);
  }

  /** Whether the attempt has died with its worker, by the time that the fault has done its work. */
  async killed(attempt: LiveAttempt): Promise<boolean> {
    await this.injecting;
    return !attempt.open;
  }

  resumeFrom(retry: Point): AttemptOrders['resumeFrom'] {
    const found = this.resumed.find(
      ({ at }) => sameOccurrence(at, retry) && at.attempt + 1 === retry.attempt,
    );
    return found && { details: found.details };
  }
}
