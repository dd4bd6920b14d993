import { msToNumber } from '@temporalio/common';
import type { Baseline } from '../../core/baseline.js';
import { entriesOf } from '../../core/journal.js';
import { sameAttempt, type Fault } from '../../core/plan.js';
import { deferred, within, type Deferred } from '../../core/wait.js';
import type { Held } from '../../faults/contexts.js';
import type { Suite } from '../../suite/suite.js';
import type { LiveAttempt, Saga } from '../engine.js';
import { Holds, type HoldOptions } from './holds.js';
import { LiveChanges, type ChangesOptions } from './live-changes.js';
import { LiveMessages } from './live-messages.js';
import { LiveRuns } from './live-runs.js';

/** An update is answered only when its handler ends. After this long, it is taken to have reached the engine. */
const ARRIVAL_MS = 300;
const LONGEST_GAP_MS = 3000;
const FIRST_WEBHOOK_MS = 1500;

export interface ScheduleOptions extends ChangesOptions {
  suite: Suite;
  baseline?: Baseline;
  attempts: LiveAttempt[];
  saga: Pick<Saga, 'clock' | 'hold'>;
}

/** The order of one trial's attempts, messages and timers, as far as its plan decides that. */
export class Schedule {
  readonly holds: Holds;
  readonly messages: LiveMessages;
  readonly runs: LiveRuns;
  /** Set by whatever else has a say before an attempt begins. */
  beforeAttempt?: (attempt: LiveAttempt) => Promise<unknown> | undefined;
  private readonly changes: LiveChanges;
  private paused = false;
  /** By fault: the attempt during which its message is to arrive. */
  private readonly reached = new Map<Fault, Deferred<LiveAttempt>>();
  private readonly arrived = new Set<Fault>();
  private readonly scheduledMs = new Map<string, number>();

  constructor(private readonly options: ScheduleOptions) {
    const { plan, suite, recorder, attempts, saga } = options;
    const { workflowExecutionTimeout, workflowRunTimeout } = suite.start ?? {};
    const limits = [workflowExecutionTimeout, workflowRunTimeout].flatMap((ms) => (ms ? msToNumber(ms) : []));
    this.runs = new LiveRuns(recorder, () => this.clockMs);
    this.changes = new LiveChanges(options);
    this.holds = new Holds({
      recorder,
      timersPassed: () => saga.clock.timersPassed,
      leftMs: () => Math.min(...limits) - this.clockMs,
      expectsMessage: () => this.expectsMessage(),
    });
    for (const fault of plan.faults) if (fault.until && fault.at.event) this.reached.set(fault, deferred());
    this.messages = new LiveMessages({
      ...options,
      hold: async (index, hold) => {
        const fault = plan.faults[index]!;
        let reached: LiveAttempt | undefined;
        const unless = this.reached.get(fault)?.promise.then((attempt) => (reached = attempt));
        const held = await this.holds.add({ unless, ...hold });
        this.arrived.add(fault);
        return { ...held, reached: reached?.open ?? false };
      },
      afterHeldAttempts: () => (attempts.some(({ held }) => held) ? this.holds.add() : undefined),
    });
  }

  /** The trial's time, with the waits that were skipped put back. */
  get clockMs(): number {
    return this.options.recorder.ms + this.options.saga.clock.savedMs;
  }

  get holding(): boolean {
    return this.holds.any || this.paused;
  }

  /** No hold ends, and no timer is skipped to, until then. */
  pause(until: Promise<unknown>): void {
    this.paused = true;
    void until.then(() => (this.paused = false));
  }

  /** How much longer the activity could take, over all its attempts. */
  leftMs({ info }: LiveAttempt): number {
    const { timeoutMs, timeoutSavedMs = 0, maximumAttempts = Infinity, totalMs = Infinity } = info;
    const attemptsMs =
      (timeoutMs + timeoutSavedMs || Infinity) * (maximumAttempts - info.temporalAttempt + 1);
    return Math.min(attemptsMs, totalMs) - (this.clockMs - (this.scheduledMs.get(info.scheduling) ?? 0));
  }

  async keep<T>(attempt: LiveAttempt, wait: Promise<T>): Promise<T> {
    const set = (held: boolean): void => {
      attempt.held = held;
      this.options.saga.hold?.(attempt.info, held);
    };
    set(true);
    return wait.finally(() => set(false));
  }

  hold(attempt: LiveAttempt, options?: HoldOptions): Promise<Held> {
    return this.keep(attempt, this.holds.add(options));
  }

  /** Resolves when the attempt may meet its own faults. */
  async reach(attempt: LiveAttempt, edge: 'before' | 'after'): Promise<void> {
    if (!this.scheduledMs.has(attempt.info.scheduling))
      this.scheduledMs.set(attempt.info.scheduling, this.clockMs);
    if (edge === 'before') {
      await this.changes.made;
      await this.beforeAttempt?.(attempt);
      await this.awaitEarlierHold(attempt);
    }
    // A message that the attempt itself sets off comes only once that has run.
    for (const [fault, reached] of this.reached) {
      if (!sameAttempt(fault.until!, attempt.at) || this.arrived.has(fault)) continue;
      reached.resolve(attempt);
      // A local activity is part of a workflow task, so its workflow is never idle meanwhile.
      if (!attempt.info.local) await this.hold(attempt, { listens: edge === 'after' });
      else
        await within(
          ARRIVAL_MS,
          this.options.recorder.next(({ type }) => type === 'message-answered'),
        );
    }
  }

  /** For the engine, which has found the saga idle. */
  async move(timerMs: number | undefined, isStill: () => boolean): Promise<boolean> {
    const sent = [...this.messages.onTheirWay];
    const arriving = sent.some(({ type }) => type === 'signal' || this.options.recorder.quietMs < ARRIVAL_MS);
    return arriving || !isStill() || this.paused || this.holds.move(timerMs);
  }

  /** For the engine, which has found the saga idle and holds nothing. Resolves to whether the next timer may fire. */
  async mayPassTime(): Promise<boolean> {
    const { suite, baseline, plan, recorder, attempts, saga } = this.options;
    if (this.runs.timersWithin(Infinity) === 0) return true;
    // A webhook from another process takes real time. Only a clean trial can show whether one comes.
    if (suite.webServer && saga.clock.timersPassed <= (baseline?.messages?.timers ?? 0)) {
      const isFirst = !baseline && plan.faults.length === 0;
      if (isFirst ? recorder.quietMs < FIRST_WEBHOOK_MS : this.expectsMessage()) return false;
    }
    return attempts.some(({ open }) => open) || !(await this.changes.whileWaiting());
  }

  /** A fault that follows a slow attempt in the plan is to land while that attempt is held. */
  private async awaitEarlierHold(attempt: LiveAttempt): Promise<void> {
    const { plan, recorder } = this.options;
    const own = plan.faults.findIndex(({ at }) => sameAttempt(at, attempt.at));
    const slow = plan.faults.findIndex((fault) => fault.kind === 'slow-attempt');
    if (slow < 0 || own <= slow || attempt.info.local) return;
    if (entriesOf(recorder, 'fault-struck').some(({ fault }) => fault === slow)) return;
    const unless = recorder.next((entry) => entry.type === 'fault-struck' && entry.fault === slow);
    await this.hold(attempt, { first: true, unless });
  }

  /** Only a web server, or what `setup` has started, can send a message unasked. */
  private expectsMessage(): boolean {
    const { suite, baseline, recorder } = this.options;
    const usual = baseline?.messages;
    if (
      !(suite.setup ?? suite.webServer) ||
      !usual ||
      entriesOf(recorder, 'message').length >= usual.accepted
    )
      return false;
    return recorder.quietMs < Math.min(ARRIVAL_MS + 2 * usual.gapMs, LONGEST_GAP_MS);
  }
}
