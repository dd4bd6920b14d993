// From outside a process, nothing says which attempt made a call. The trial is told by the identity that the call
// carries, or by being the worker's only one. The attempt is told by keeping those apart whose calls look alike.
import { TRIAL_IDS } from '../../../core/plan.js';
import { unique } from '../../../core/unique.js';
import { poll } from '../../../core/wait.js';
import type { Trace } from '../../../network/trace.js';
import type { SeenStream } from '../../../protocols/http/http2.js';
import type { CallInfo, CallOrders } from '../../../worker/rpc.js';
import type { ProxiedTrial, RunningAttempt } from '../proxied-trial.js';

/** How long an attempt waits for one beside it. Its own time-out is running, and the other may be waiting for it. */
const TURN_MS = 1000;
/** A call that waits longer than this for its trial's word is being held. */
const HELD_MS = 50;
/** Longer than an overdue attempt is waited for once it is silent. */
const OUTLAST_MS = 2000;
/** In place of an activity's name, for the calls that come while no attempt runs, as a local activity's do. */
const OUTSIDE = '';

const isHeld = ({ heldSince = Infinity }: RunningAttempt): boolean => performance.now() - heldSince > HELD_MS;

export interface CallerOptions {
  /** The names of each activity's calls, from the attempts that have ended. */
  knownCalls: Map<string, Set<string>>;
  /** A call carried no identity, so each trial needs a worker to itself. */
  anonymous(): void;
  note(this: void, text: string): void;
}

/** A call that its trial has heard of. */
export interface StartedCall extends CallOrders {
  /** Resolves once its fault is armed. */
  connected(): Promise<void>;
  /** Only the first of these counts. */
  end(error?: string, applied?: boolean, seen?: SeenStream): void;
  traced(trace: Trace): void;
}

export interface SeenCall {
  /** Wherever an identity may be in it. */
  text: string;
  /** The service, for notes. */
  service: string;
  /** Set if later calls use the same one. */
  connection?: object;
  describe(trial: string): CallInfo;
}

export class Callers {
  /** Some dependency's address leads through the harness. */
  watching = false;
  /** The identities of all trials that the worker has had. */
  private readonly known = new Set<string>();
  private readonly lastUser = new WeakMap<object, RunningAttempt>();

  constructor(
    private readonly trials: Map<string, ProxiedTrial>,
    private readonly options: CallerOptions,
    /** The worker is lent to one trial, so any two sagas on it are meant to run together. */
    private readonly isAlone: () => boolean,
  ) {}

  /** Resolves when the attempt may run. An attempt and its own retry are meant to overlap. */
  async turnOf(trial: ProxiedTrial, attempt: RunningAttempt): Promise<void> {
    this.known.add(trial.id);
    const mustWait = (): boolean =>
      (this.isAlone() ? [...this.trials.values()] : [trial])
        .flatMap(({ running }) => [...running])
        .some(
          (other) =>
            !isHeld(other) &&
            other.info.scheduling !== attempt.info.scheduling &&
            this.lookAlike(attempt, other),
        );
    const take = (): boolean => !mustWait() && Boolean(trial.running.add(attempt));
    if (!this.watching || !(await poll(TURN_MS, take))) trial.running.add(attempt);
  }

  ended(trial: ProxiedTrial, attempt: RunningAttempt): void {
    trial.running.delete(attempt);
    this.learn(attempt.info.activity, attempt.calls);
  }

  /** Resolves once the trial has had its say. Resolves to nothing if the call is no point. */
  async start(seen: SeenCall): Promise<StartedCall | undefined> {
    const trial = this.trialOf(seen);
    if (!trial) return undefined;
    const info = seen.describe(trial.id);
    if (this.isStray(trial, info.name)) {
      // A change to SQLite is laid on whichever attempt is still out.
      await poll(OUTLAST_MS, () => trial.running.size === 0);
      return undefined;
    }
    const attempt = this.attemptOf(trial, info.name, seen);
    if (seen.connection) this.lastUser.set(seen.connection, attempt);
    if (attempt.crowd && info.protocol === 'postgres') attempt.crowd.add(seen.connection);
    if (attempt.crowd) return undefined;

    attempt.calls.push(info.name);
    attempt.openCalls++;
    const { observer } = trial;
    attempt.heldSince = performance.now();
    const orders = (await observer.callStarted(attempt.ref, info))!;
    attempt.heldSince = undefined;
    let open = true;
    return {
      ...orders,
      connected: () => observer.callConnected(attempt.ref, orders.id),
      end(error, applied, stream) {
        if (!open) return;
        open = false;
        attempt.openCalls--;
        observer.callEnded(attempt.ref, orders.id, error, applied, stream);
      },
      traced: (trace) => observer.callTraced(attempt.ref, orders.id, trace),
    };
  }

  /** Whether any trial's code is running, so that traffic may be a saga's. */
  get busy(): boolean {
    return [...this.trials.values()].some(({ running }) => running.size > 0);
  }

  private learn(activity: string, calls: string[]): void {
    const { knownCalls } = this.options;
    knownCalls.set(activity, new Set([...(knownCalls.get(activity) ?? []), ...calls]));
  }

  /** An overdue attempt has most likely ended with no report, so a call that is known only from elsewhere is not its. */
  private isStray({ running }: ProxiedTrial, name: string): boolean {
    const makes = (activity: string): boolean | undefined => this.options.knownCalls.get(activity)?.has(name);
    return (
      makes(OUTSIDE) === true &&
      [...running].every(({ isOverdue, info }) => isOverdue() && makes(info.activity) === false)
    );
  }

  private lookAlike(one: RunningAttempt, other: RunningAttempt): boolean {
    const [ones, others] = [one, other].map(({ info }) => this.options.knownCalls.get(info.activity));
    const alike = !ones || !others || [...ones].some((name) => others.has(name));
    const names = unique([one.info.activity, other.info.activity]).sort();
    if (alike && ones && others)
      this.options.note(
        `${names[1] ? names.join(' and ') : `Several runs of ${names[0]}`} make calls that look alike, so they took turns where they would run side by side.`,
      );
    return alike;
  }

  private trialOf(seen: SeenCall): ProxiedTrial | undefined {
    const { text, service, connection } = seen;
    const ids = [...new Set(text.match(TRIAL_IDS))].filter((id) => this.known.has(id) || this.trials.has(id));
    const named = ids.flatMap((id) => this.trials.get(id) ?? []);
    const busy = (ids.length > 0 ? named : [...this.trials.values()]).filter(
      ({ running }) => running.size > 0,
    );
    if (ids.length > 0 && busy.length === 0)
      this.options.note(`Calls to ${service} that came while no activity of their trial ran got no fault.`);
    if (busy.length === 0) {
      const [id = [...this.trials.keys()][0]] = ids;
      if (id) this.learn(OUTSIDE, [seen.describe(id).name]);
      return undefined;
    }
    if (named.length !== 1) this.options.anonymous();
    if (busy.length === 1) return busy[0];
    if (this.isAlone()) {
      const free = busy.filter(({ running }) => [...running].some(({ openCalls }) => openCalls === 0));
      const lastUser = connection && this.lastUser.get(connection);
      const likely = free.length === 1 ? free[0] : free.find(({ running }) => running.has(lastUser!));
      if (likely) return likely;
    }
    // Each is tried again on a worker of its own.
    for (const { observer } of busy)
      observer.recorder.add({
        type: 'disturbed',
        reason: `a call to ${service} carried no trial's identity`,
      });
    return undefined;
  }

  private attemptOf(trial: ProxiedTrial, name: string, { text, connection }: SeenCall): RunningAttempt {
    const inArguments = ({ input }: RunningAttempt): number =>
      (input.match(/[\w-]{2,}/g) ?? []).filter((word) => text.includes(word)).length;
    // From the surest sign to the weakest.
    const signs: ((attempt: RunningAttempt) => number | boolean | undefined)[] = [
      ({ info }) => this.options.knownCalls.get(info.activity)?.has(name) ?? 0.5,
      ({ isOverdue }) => !isOverdue(),
      ({ openCalls }) => openCalls === 0,
      inArguments,
      (attempt) => connection && this.lastUser.get(connection) === attempt,
      ({ calls }) => -calls.filter((each) => each === name).length,
    ];
    let likely = [...trial.running];
    for (const sign of signs) {
      if (likely.length === 1) break;
      const scores = likely.map((attempt) => Number(sign(attempt) ?? 0));
      likely = likely.filter((_, index) => scores[index] === Math.max(...scores));
    }
    if (new Set(likely.map(({ info }) => info.scheduling)).size > 1)
      this.options.note(
        `${name} came while several activities ran, and may have been laid on the wrong one.`,
      );
    return likely.at(-1)!;
  }
}
