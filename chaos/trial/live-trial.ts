import { UsageError } from '../core/errors.js';
import { entriesOf, hasFired, type AttemptResult } from '../core/journal.js';
import { sameAttempt, slug, type Point } from '../core/plan.js';
import { Recorder } from '../core/recorder.js';
import { deferred } from '../core/wait.js';
import { Clock } from '../engines/temporal/clock.js';
import { faultAt, outageLength } from '../faults/fault-at.js';
import type { Hit, Striking } from '../faults/fault-kind.js';
import { kindOf } from '../faults/kinds.js';
import type { Trace } from '../network/trace.js';
import type { AttemptInfo, CallInfo, CallOrders, Directive, HarnessSide, Ran } from '../worker/rpc.js';
import type { LiveEvents } from './events/live-events.js';
import { LiveCall } from './live-call.js';
import type { TrialSetting } from './trial-setting.js';

interface LiveAttempt {
  at: Point;
  info: AttemptInfo;
  startedMs: number;
  struck?: boolean;
  open: boolean;
  /** It reported a failure, rather than timing out. */
  failed?: boolean;
}

/** A trial under way: numbers the points that its worker reports, and lands the plan's faults on them. */
export class LiveTrial {
  readonly recorder = new Recorder();
  readonly attempts: LiveAttempt[] = [];
  readonly calls: LiveCall[] = [];
  /** The ids of its workflows, the saga's own first. */
  readonly workflows: Set<string>;
  readonly clock: Clock;
  /** Set if the suite has an event path. */
  events?: LiveEvents;
  private readonly over = deferred();
  private readonly finished = deferred();
  private readonly tasks: Promise<unknown>[] = [];

  constructor(readonly setting: TrialSetting) {
    this.workflows = new Set([setting.saga.workflowId]);
    this.clock = new Clock(setting.saga.client);
  }

  get busy(): boolean {
    return this.attempts.some(({ open }) => open);
  }

  /** Tells the faults to let go of whatever they hold. */
  heal(): void {
    this.over.resolve();
  }

  /** Waits for the faults' work, then takes their links down. Attempts still out are given up on. */
  async finish(): Promise<void> {
    this.heal();
    this.finished.resolve();
    for (const call of this.calls) setTimeout(() => call.abandon(), 5000).unref();
    for (const task of this.tasks) await task;
    await Promise.all(this.calls.map((call) => call.close()));
  }

  async attemptStarted(info: AttemptInfo): ReturnType<HarnessSide['attemptStarted']> {
    // Counted here, because a reset or a lost workflow task makes Temporal's own numbers start again.
    const same = this.attempts.filter(({ at }) => at.activity === info.activity);
    const before = same.findLast((attempt) => attempt.info.scheduling === info.scheduling);
    const previous = before?.at;
    const at = {
      activity: info.activity,
      occurrence: previous?.occurrence ?? Math.max(0, ...same.map(({ at }) => at.occurrence)) + 1,
      attempt: (previous?.attempt ?? 0) + 1,
    };
    const attempt = { at, info, open: true, startedMs: this.recorder.ms };
    const id = this.attempts.push(attempt) - 1;
    const { local, temporalAttempt, maximumAttempts, follows } = info;
    this.recorder.add({ type: 'attempt-started', at, local, temporalAttempt, maximumAttempts, follows });
    this.workflows.add(info.workflowId);
    if (before && !before.failed) await this.clock.afterTimeout(info);

    const directive = await this.strike(attempt, at, 'before');
    for (const call of this.setting.proxies) await this.strike(attempt, { ...at, call, nth: 1 }, 'tcp');
    return { ref: { trial: this.setting.id, id }, directive };
  }

  attemptRan(
    id: number,
    { proxies, result, runs, poolWasFull, refusedHost }: Ran,
  ): Promise<Directive | undefined> {
    const attempt = this.attempts[id]!;
    const { at } = attempt;
    if (!attempt.struck) this.checkUnfaulted(attempt, result === 'ok' ? undefined : refusedHost);
    for (const call of proxies)
      this.recorder.add({ type: 'call', at: { ...at, call, nth: 1 }, protocol: 'tcp' });
    this.recorder.add({ type: 'attempt-ran', at, result, runs, poolWasFull });
    return this.strike(attempt, at, 'after');
  }

  async attemptEnded(id: number, result: AttemptResult, error?: string, retryMs?: number): Promise<void> {
    const attempt = this.attempts[id]!;
    if (!attempt.open) return;
    attempt.open = false;
    attempt.failed = result === 'failed';
    this.recorder.add({ type: 'attempt-ended', at: attempt.at, result, error });
    if (attempt.failed) await this.clock.afterFailure(attempt.info, retryMs);
  }

  async callStarted(attemptId: number, info: CallInfo): Promise<CallOrders> {
    const attempt = this.attempts[attemptId]!;
    const { protocol, name, commits, pooled } = info;
    const earlier = this.calls.filter(
      ({ at }) => sameAttempt(at, attempt.at) && slug(at.call!) === slug(name),
    );
    const { network, worker, limits, plan, load, serviceAt } = this.setting;
    const known = worker.links.get(info.link ?? -1)?.link;
    const call: LiveCall = new LiveCall({ ...attempt.at, call: name, nth: earlier.length + 1 }, info, () =>
      known ? Promise.resolve(known) : network.openLink(call.target!),
    );
    const id = this.calls.push(call) - 1;
    const service = protocol === 'http' ? serviceAt(info.target!) : undefined;
    this.recorder.add({ type: 'call', at: call.at, protocol, service, commits, pooled });
    const drawn = protocol === 'http' && load?.draw(call.at);
    if (drawn) plan.faults.push(drawn);
    if (limits && protocol === 'http') {
      await call.intercept({
        limits,
        fail: this.setting.fail,
        clockMs: () => this.recorder.ms + this.clock.savedMs,
        note: (exchanged) => this.recorder.add({ type: 'exchange', at: call.at, ...exchanged }),
      });
    }
    // A connection that has just died has no link left to put a fault on.
    if (known || info.target) call.struck = this.strike(attempt, call.at, call);

    await Promise.race([call.struck, call.linked.promise]);
    return { id, ...call.orders() };
  }

  async callConnected(id: number): Promise<void> {
    const call = this.calls[id]!;
    call.connected.resolve();
    await call.struck;
  }

  callEnded(id: number, error?: string): boolean {
    const call = this.calls[id]!;
    this.recorder.add({ type: 'call-ended', at: call.at, error });
    call.open = false;
    call.ended.resolve();
    return call.leaveOpen;
  }

  callTraced(id: number, trace: Trace): void {
    this.calls[id]!.traced.resolve(trace);
  }

  workerExited(): void {
    // A symptom that has yet to show dies with the worker.
    for (const { fault, at } of entriesOf(this.recorder, 'fault-struck')) {
      if (!at.event && !hasFired(this.recorder, fault)) this.recorder.add({ type: 'fault-moot', fault });
    }
    this.attempts.forEach((_, id) => void this.attemptEnded(id, 'lost'));
    for (const call of this.calls) call.abandon();
  }

  /** Notes that a fault of the plan has met its point. */
  striking(index: number, at: Point): Striking {
    this.recorder.add({ type: 'fault-struck', at, fault: index });
    return {
      fault: this.setting.plan.faults[index]!,
      at,
      over: this.over.promise,
      later: (task) => this.tasks.push(task().catch(this.setting.fail)),
      fired: (symptom) => this.recorder.add({ type: 'fault-fired', fault: index, symptom }),
      moot: () => this.recorder.add({ type: 'fault-moot', fault: index }),
    };
  }

  /** What goes wrong in an attempt with no fault on it may be the harness's own doing. */
  private checkUnfaulted({ at, info, startedMs }: LiveAttempt, refusedHost?: string): void {
    if (refusedHost) {
      throw new UsageError(
        `${at.activity} failed after it was refused a connection to ${refusedHost}. Point it at a local ` +
          `stand-in or, if that host is safe to call thousands of times, add it to the suite's hosts.`,
      );
    }
    const tookMs = this.recorder.ms - startedMs;
    if (!info.waits?.timeoutSavedMs || tookMs < info.timeoutMs) return;
    this.setting.slowMs[at.activity] = tookMs;
    this.recorder.add({ type: 'disturbed', reason: `${at.activity} outlasted its shortened time-out` });
  }

  private async strike(
    attempt: LiveAttempt,
    at: Point,
    where: 'before' | 'after' | 'tcp' | LiveCall,
  ): Promise<Directive | undefined> {
    const { plan, steps, worker, saga, companion } = this.setting;
    const call = where instanceof LiveCall ? where : undefined;
    const edge = where === 'before' || where === 'after' ? where : undefined;
    const limits = entriesOf(this.recorder, 'attempt-started').map(({ maximumAttempts }) => maximumAttempts);
    const index = faultAt(plan.faults, at, edge, outageLength(attempt.info.maximumAttempts, limits));
    if (index < 0) return undefined;

    attempt.struck = true;
    let directive: Directive | undefined;
    const hit: Hit = {
      ...this.striking(index, at),
      steps,
      worker,
      saga,
      companion,
      protocol: where === 'tcp' ? where : call?.info.protocol,
      attempt: attempt.info,
      order: (given) => (directive = given),
      strikes: entriesOf(this.recorder, 'fault-struck').filter(({ fault }) => fault === index).length,
      spoil: (rewriter) => call?.interceptor && (call.interceptor.rewriter = rewriter),
      link: () => call!.beforeDialling(),
      wire: () => call!.onceConnected(),
      until: (matches) =>
        Promise.race([this.recorder.next(matches), this.over.promise.then(() => undefined)]),
      attemptEnds: (type) =>
        Promise.race([
          this.recorder.next((entry) => entry.type === type && sameAttempt(entry.at, at)),
          this.finished.promise,
        ]) as never,
    };
    const striking = (async () => kindOf(hit.fault).strike?.(hit))();
    hit.later(() => striking);
    await striking;
    return directive;
  }
}
