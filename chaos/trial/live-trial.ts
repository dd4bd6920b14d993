import type { AttemptInfo, Directive } from '../core/attempt.js';
import { entriesOf, hasFired } from '../core/journal.js';
import type { AttemptResult } from '../core/observation.js';
import { sameAttempt, slug, type Plan } from '../core/plan.js';
import { Recorder } from '../core/recorder.js';
import { allUndos } from '../core/steps.js';
import type { Address } from '../network/address.js';
import type { Trace } from '../network/trace.js';
import type { TrialStandIns } from '../stand-ins/stand-ins.js';
import type { AttemptRef, CallInfo, CallOrders, Ran, TrialSide } from '../worker/rpc.js';
import type { LiveAttempt, Saga, SagaObserver, TrialWorker } from './engine.js';
import { LiveEvents } from './events/live-events.js';
import { Injector, type InjectorOptions } from './injector.js';
import { recordKey } from './key-record.js';
import { LiveCall } from './live-call.js';
import { followsOf, nameOf, nextPoint, toolArgument } from './number-attempts.js';
import { LiveServices } from './live-services.js';
import { readCall } from './read-call.js';
import { serviceNames } from './service-names.js';
import { checkRefusals, checkUnfaulted } from './short-timeouts.js';
import { skipWait } from './skip-wait.js';
import { watchAttempt } from './stores/live-files.js';
import { LiveHeartbeats } from './timing/live-heartbeats.js';
import { Schedule } from './timing/schedule.js';
import type { Load, TrialContext } from './trial-context.js';
import { watchOf } from './watched-calls.js';

export interface TrialOptions extends TrialContext, Pick<InjectorOptions, 'companion' | 'runSecondSaga'> {
  /** The trial's identity, from which the suite makes its data. */
  id: string;
  plan: Plan;
  worker: TrialWorker;
  load?: Load;
  /** It runs beside another saga. */
  isSecond?: true;
  standInAt?: TrialStandIns;
  /** Activities that get the time to reach a deadline of their own. */
  patient?: string[];
}

/** A trial under way: numbers the points that its worker reports, and lands the plan's faults on them. */
export class LiveTrial implements SagaObserver {
  readonly id: string;
  readonly recorder = new Recorder();
  readonly attempts: LiveAttempt[] = [];
  readonly calls: LiveCall[] = [];
  readonly saga: Saga;
  readonly injector: Injector;
  readonly schedule: Schedule;
  /** Set if the suite has an event path. */
  readonly events?: LiveEvents;
  readonly services: LiveServices;
  private readonly heartbeats: LiveHeartbeats;
  private readonly serviceAt: (target: Address) => string;

  constructor(readonly options: TrialOptions) {
    const { recorder, attempts } = this;
    const { id, engine, worker, suite, path, plan, baselines, fail } = options;
    this.id = id;
    const saga = (this.saga = engine.saga(id, worker, this));
    const injection: Injector['injection'] = (fault, at) => this.injector.injection(fault, at);
    const change = (name: string): Promise<boolean> =>
      options.stores?.apart(id, () => suite.change(name, id)) ?? suite.change(name, id);
    const parts = { plan, recorder, attempts, saga, worker, injection, change };
    this.schedule = new Schedule({ ...parts, suite: suite.definition, baseline: baselines.get(plan.input) });
    const suppliesPoints = !options.load && !options.isSecond;
    this.services = new LiveServices({
      ...parts,
      id,
      suite: suite.definition,
      clock: this.schedule,
      suppliesPoints,
    });
    this.heartbeats = new LiveHeartbeats(parts);
    this.injector = new Injector({
      ...options,
      ...parts,
      schedule: this.schedule,
      skipWait: (call) => skipWait(this, call),
      steps: suite.definition.steps ?? {},
    });
    this.serviceAt = serviceNames({ ...suite.world.env, service: suite.world.config });
    if (!path) return;
    this.events = new LiveEvents({
      ...{ id, plan, path, recorder, injection, fail },
      invalidData: (data, event) => suite.definition.eventPath!.invalidData?.(data, event),
    });
    path.trials.set(id, this.events);
  }

  get busy(): boolean {
    return this.attempts.some(({ open }) => open);
  }

  /** Waits for the faults' work, then takes their links down. Attempts still out are given up on. */
  async finish(): Promise<void> {
    for (const call of this.calls) setTimeout(() => call.abandon(), 5000).unref();
    await this.injector.finish();
    await Promise.all(this.calls.map((call) => call.close()));
  }

  async attemptStarted(info: AttemptInfo): ReturnType<TrialSide['attemptStarted']> {
    const before = this.attempts.findLast(
      (attempt) => attempt.info.scheduling === info.scheduling && attempt.info.activity === info.activity,
    );
    const at = nextPoint(this.attempts, nameOf(info, this.options.suite.definition.tools), before);
    info.follows = followsOf(this.attempts, info);
    const attempt = { at, info, open: true, startedMs: this.recorder.ms, ownCalls: before?.ownCalls ?? [] };
    const id = this.attempts.push(attempt) - 1;
    const { local, temporalAttempt, maximumAttempts, follows, args, site } = info;
    this.recorder.add({
      type: 'attempt-started',
      at,
      ...{ local, temporalAttempt, maximumAttempts, follows, args, site },
      toolArgument: toolArgument(info, this.recorder),
      stack: before ? undefined : info.stack,
    });
    if (before && !before.failed) await this.saga.clock.afterTimeout(info);

    await this.schedule.reach(attempt, 'before');
    const directive = await this.injector.inject(attempt, at, 'before');
    for (const call of Object.keys(this.options.suite.world.proxies ?? {}))
      await this.injector.inject(attempt, { ...at, call, nth: 1 }, 'tcp');
    await watchAttempt(this, attempt);
    return { ref: { trial: this.id, id }, directive, resumeFrom: this.heartbeats.resumeFrom(at) };
  }

  async attemptRan(
    { id }: AttemptRef,
    { proxies, result, refusedHost, refusedBeside, returned, ...facts }: Ran,
  ): Promise<Directive | undefined> {
    const attempt = this.attempts[id]!;
    const { at } = attempt;
    if (this.heartbeats.injecting) await this.heartbeats.injecting;
    attempt.ranMs = this.recorder.ms - attempt.startedMs;
    if (!attempt.faulted) checkUnfaulted(this, attempt, result === 'ok' ? undefined : refusedHost);
    if (!attempt.faulted && result !== 'ok') checkRefusals(this, attempt, refusedBeside);
    for (const call of proxies)
      this.recorder.add({ type: 'call', at: { ...at, call, nth: 1 }, protocol: 'tcp' });
    const timers = this.schedule.runs.timersWithin(this.schedule.leftMs(attempt)) || undefined;
    const isUndo = allUndos(this.options.suite.definition.steps ?? {}).includes(at.activity);
    this.recorder.add({
      type: 'attempt-ran',
      at,
      result,
      ...facts,
      timers,
      returned: isUndo ? returned : undefined,
    });
    await this.schedule.reach(attempt, 'after');
    return this.injector.inject(attempt, at, 'after');
  }

  async attemptEnded(
    { id }: Pick<AttemptRef, 'id'>,
    result: AttemptResult,
    error?: string,
    retryMs?: number,
  ): Promise<void> {
    const attempt = this.attempts[id]!;
    if (!attempt.open) return;
    attempt.open = false;
    attempt.failed = result === 'failed';
    this.recorder.add({ type: 'attempt-ended', at: attempt.at, result, error });
    if (attempt.failed) await this.saga.clock.afterFailure(attempt.info, retryMs);
  }

  async callStarted(ref: AttemptRef, info: CallInfo): Promise<CallOrders | undefined> {
    const attempt = this.attempts[ref.id]!;
    if (this.heartbeats.injecting && (await this.heartbeats.killed(attempt))) return undefined;
    if (info.extra) return void (await this.options.stores?.watch(this, attempt.at, info));
    const { protocol, writes, commits, onWire, pooled, opaqueSegments } = info;
    const { network, worker, suite, plan, load, timings, secrets } = this.options;
    const name = secrets?.callName(info.name) ?? info.name;
    const place = [suite.name, plan.input, attempt.at.activity, name].join(' ');
    if (opaqueSegments?.length) secrets?.addSegments(place, this.id, opaqueSegments);
    const { ownCalls } = attempt;
    const earlier = ownCalls.filter(({ at }) => sameAttempt(at, attempt.at) && slug(at.call!) === slug(name));
    const known = worker.links.get(info.link ?? -1)?.link;
    const call: LiveCall = new LiveCall({ ...attempt.at, call: name, nth: earlier.length + 1 }, info, () =>
      known ? Promise.resolve(known) : network.openLink(call.target!),
    );
    ownCalls.push(call);
    const id = this.calls.push(call) - 1;
    const logged = await this.options.stores?.watch(this, call.at, info, call);
    const standIn = protocol === 'http' ? this.options.standInAt?.(info.target!) : undefined;
    const watch = watchOf(suite.definition, plan.faults, call.at, info, Boolean(standIn));
    const index = this.recorder.entries.length;
    const service = protocol === 'http' ? this.serviceAt(info.target!) : undefined;
    this.recorder.add({
      type: 'call',
      at: call.at,
      protocol,
      service,
      writes,
      commits,
      logged,
      onWire,
      pooled,
      watched: watch.watched || undefined,
      idempotency: typeof info.key === 'string' ? recordKey(call, info.key, attempt) : info.key,
    });
    if (onWire) timings.sharesConnections = true;
    const drawn = protocol === 'http' && load?.draw(call.at);
    if (drawn) plan.faults.push(drawn);
    // A key in the body shows only once the call is under way.
    await readCall(this, call, watch, standIn, (key) => {
      Object.assign(this.recorder.entries[index]!, { idempotency: recordKey(call, key, attempt) });
    });
    // A connection that has just died has no link left to put a fault on.
    if (known || info.target) call.armed = this.injector.inject(attempt, call.at, call);

    await Promise.race([call.armed, call.linked.promise]);
    return { id, ...(await call.orders()) };
  }

  async callConnected(_: AttemptRef, id: number): Promise<void> {
    const call = this.calls[id]!;
    call.connected.resolve();
    await call.armed;
  }

  callEnded(...[, id, error, applied, seen]: Parameters<TrialSide['callEnded']>): boolean {
    const call = this.calls[id]!;
    call.end(seen);
    this.recorder.add({ type: 'call-ended', at: call.at, error, applied });
    return call.leaveOpen;
  }

  callTraced(_: AttemptRef, id: number, trace: Trace): void {
    this.calls[id]!.traced.resolve(trace);
  }

  heartbeat(...[{ id }, details, began]: Parameters<TrialSide['heartbeat']>): void {
    this.heartbeats.add(this.attempts[id]!, details, began);
  }

  runChanged(...report: Parameters<TrialSide['runChanged']>): void {
    this.schedule.runs.changed(...report);
  }

  workerExited(): void {
    // A symptom that has yet to show dies with the worker.
    for (const { fault, at } of entriesOf(this.recorder, 'fault-struck')) {
      if (!at.event && !hasFired(this.recorder, fault)) this.recorder.add({ type: 'fault-moot', fault });
    }
    this.attempts.forEach((_, id) => void this.attemptEnded({ id }, 'lost'));
    for (const call of this.calls) call.abandon();
  }
}
