// Lays each commit on the call that caused it. No clocks are compared: a call is a suspect from a moment when all
// earlier commits have been heard, until it is over and all commits up to then have been heard too.
import type { Point } from '../../core/plan.js';
import type { Recorder } from '../../core/recorder.js';
import { poll } from '../../core/wait.js';
import { isLoopback } from '../../network/address.js';
import type { Link } from '../../network/link.js';
import type { ChangeFeed, CommitListener } from '../../protocols/change-feed.js';
import type { CallInfo } from '../../worker/rpc.js';
import type { TrialWorker } from '../engine.js';
import type { LiveCall } from '../live-call.js';
import type { ObservedTimings } from '../observed-timings.js';
import { byEndedRequest, byRequest, bySession, type Attribution } from './attribute.js';
import { endOf, requestState } from './call-state.js';
import { FileWatch } from './file-watch.js';
import { shapeOf, Shapes } from './shapes.js';
import type { Suspect } from './suspect.js';
import { toChanges, type Committed } from './to-changes.js';
import { Turns } from './turns.js';

type Store = ChangeFeed['store'];

/** `shape` is set for a web server's transaction. */
type Filed = Committed & { shape?: string };

export interface WatchedTrial {
  id: string;
  recorder: Recorder;
  options: { worker: Pick<TrialWorker, 'links'>; timings: Pick<ObservedTimings, 'sharesConnections'> };
}

interface Known {
  trial?: WatchedTrial;
  requests: Suspect[];
  committed: Filed[];
  /** Why its changes are not exact. It is told only at its end: cut short, it would leave requests that nobody follows. */
  doubt?: string;
}

/** How long a request may still write once its trial has ended without it. */
const ORPHAN_MS = 10_000;

export class StoreWatch {
  readonly feeds = new Map<string, ChangeFeed>();
  /** By store: the sessions of the project's web servers. */
  readonly servers = new Map<Store, { has(session: number): boolean }>();
  /** For the stores that are files. */
  readonly files = new FileWatch({
    changed: ({ trial, at }, rows) => {
      if (this.wants(at.activity)) this.trials.get(trial)?.committed.push({ at, store: 'file', rows });
    },
    fail: (error) => this.fail?.(error),
    unsure: (writers, table) => {
      for (const known of writers.flatMap(
        ({ trial, at }) => (this.wants(at.activity) && this.trials.get(trial)) || [],
      ))
        known.doubt = `a change to ${table} may have come from any of several activities`;
    },
  });
  private readonly suspects = new Set<Suspect>();
  private readonly trials = new Map<string, Known>();
  /** Whether a connection leads to a watched store, once its latest call may go ahead. */
  private readonly links = new WeakMap<Link, Promise<boolean>>();
  private readonly shapes = new Shapes();
  private readonly turns = new Turns();

  /** `wants`: whether an activity's changes are needed. */
  constructor(
    private readonly wants: (activity: string) => boolean,
    private readonly fail?: (error: unknown) => void,
  ) {}

  listener(store: Store): CommitListener {
    return (session) => {
      const served = this.servers.get(store)?.has(session) === true;
      const suspects = [...this.suspects].filter((suspect) =>
        served ? !suspect.connection && suspect.state() !== 'held' : sessionOf(suspect, store) === session,
      );
      if (served ? this.trials.size === 0 : !suspects.some(({ wanted }) => wanted)) return undefined;
      return (transaction) => {
        const { rows } = transaction;
        if (rows.length === 0) return;
        if (!served) return this.file(bySession(suspects, transaction), { store, rows });
        const shape = shapeOf(transaction);
        const isLive = (trial: string): boolean => this.trials.has(trial);
        let attribution = byRequest(suspects, transaction, isLive);
        if (attribution.among.length === 0) {
          const owners = this.shapes.unprompted(shape);
          const late = [...this.trials.values()]
            .flatMap(({ requests }) => requests)
            .filter(({ at, commits }) => commits === 0 && owners?.has(at!.call));
          attribution = byEndedRequest(late, transaction, isLive);
        }
        if (!this.shapes.isBackground(shape)) this.file(attribution, { store, rows, shape });
      };
    };
  }

  /** Runs the suite's `input` for a trial. What that writes through a web server is no activity's. */
  prepare<T>(trial: string, work: () => Promise<T>): Promise<T> {
    this.trials.set(trial, { requests: [], committed: [] });
    return this.apart(trial, work);
  }

  /** Likewise for one of the suite's `changes`. */
  async apart<T>(trial: string, work: () => Promise<T>): Promise<T> {
    if (this.servers.size === 0) return work();
    let state: 'open' | 'over' = 'open';
    await this.admitRequest({ trial, wanted: false, state: () => state, startedAt: 0, commits: 0 });
    return work().finally(() => (state = 'over'));
  }

  /** Resolves when the call may go ahead, to whether it is `logged`. With no `call`, it is an extra caller's. */
  async watch(trial: WatchedTrial, at: Point, info: CallInfo, call?: LiveCall): Promise<true | undefined> {
    const known = this.trials.get(trial.id);
    if (!known) return;
    known.trial = trial;
    const suspect = { trial: trial.id, at, info, wanted: this.wants(at.activity), startedAt: 0, commits: 0 };
    const feed = this.feeds.get(info.protocol);
    const link = trial.options.worker.links.get(info.link ?? info.queuedOn ?? -1)?.link;
    if (feed && link) {
      let state: 'open' | 'over' = 'open';
      const onStore = { ...suspect, connection: { feed, link }, state: () => state };
      // A statement whose connection broke may yet commit, so it stays a suspect until its trial ends.
      if (call)
        void endOf(call, trial.recorder).then((end) => {
          const answered = end === 'answered';
          if (answered) state = 'over';
          if (answered && onStore.wanted && !info.inTransaction) this.catchUp([feed]).catch(() => {});
        });
      if ((await this.admitCall(onStore, feed, link)) && suspect.wanted) return true;
    } else if (call && this.servers.size > 0 && isLocalRequest(info)) {
      const request = { ...suspect, state: requestState(call, trial.recorder) };
      await this.admitRequest(request);
      known.requests.push(request);
      void endOf(call, trial.recorder)
        .then(() => this.catchUp())
        .catch(() => {});
    }
  }

  /** Adds the trial's changes to its journal, once no more can come. */
  async finish({ id, recorder }: WatchedTrial, patienceMs: number): Promise<void> {
    const own = [...this.suspects].filter(({ trial }) => trial === id);
    const wanted = own.filter(({ wanted }) => wanted);
    for (const feed of this.feeds.values()) {
      const unanswered = wanted.filter((each) => each.state() === 'open' && !each.info!.extra);
      const sessions = unanswered.flatMap((each) => sessionOf(each, feed.store) ?? []);
      if (sessions.length > 0 && !(await poll(patienceMs, async () => !(await feed.isRunning(sessions)))))
        recorder.add({
          type: 'disturbed',
          reason: 'a statement never ended, so its effect may be yet to come',
        });
    }
    if (own.length > 0 || this.servers.size > 0) await this.catchUp();
    this.files.forget(id);
    const reason = this.trials.get(id)?.doubt;
    if (reason) recorder.add({ type: 'disturbed', reason });
    const committed = (this.trials.get(id)?.committed ?? []).filter(
      ({ shape, at }) => shape === undefined || this.shapes.claim(shape, at.call),
    );
    for (const entry of toChanges(id, committed)) recorder.addQuietly(entry);
    this.forget(id);
  }

  forget(trial: string): void {
    if (!this.trials.delete(trial)) return;
    this.files.forget(trial);
    for (const suspect of this.suspects) if (suspect.trial === trial) this.orphan(suspect);
  }

  /** A request that is still out could otherwise have its writes laid on another trial's. */
  private orphan(suspect: Suspect): void {
    suspect.wanted = false;
    if (suspect.connection || suspect.state() !== 'open') this.suspects.delete(suspect);
    else setTimeout(() => this.suspects.delete(suspect), ORPHAN_MS).unref();
  }

  private async catchUp(feeds = [...this.feeds.values()]): Promise<void> {
    const over = [...this.suspects].filter(
      (each) =>
        (each.connection ? feeds.includes(each.connection.feed) : feeds.length === this.feeds.size) &&
        each.state() === 'over',
    );
    await Promise.all(feeds.map((feed) => feed.catchUp()));
    for (const suspect of over) this.suspects.delete(suspect);
  }

  private admitRequest(suspect: Suspect): Promise<void> {
    return this.turns.take(suspect, this.suspects, async () => {
      await this.catchUp();
      this.add(suspect);
    });
  }

  private admitCall(suspect: Suspect, feed: ChangeFeed, link: Link): Promise<boolean> {
    const { inTransaction, queuedOn } = suspect.info!;
    const ready = this.links.get(link) ?? feed.carries(suspect.info!, link.tap);
    const admitted = (async () => {
      if (!(await ready)) return false;
      if (queuedOn === undefined) {
        // The connection was idle, so all earlier calls on it are over.
        const earlier = [...this.suspects].filter(({ connection }) => connection?.link === link);
        const mayMix = !inTransaction || earlier.length > 0;
        if (mayMix && [suspect, ...earlier].some(({ wanted }) => wanted)) await this.catchUp([feed]);
        for (const each of earlier) this.suspects.delete(each);
      }
      if (!inTransaction) this.add(suspect);
      return true;
    })();
    this.links.set(link, admitted);
    return admitted;
  }

  private add(suspect: Suspect): void {
    suspect.startedAt = performance.now();
    this.suspects.add(suspect);
    if (!this.trials.has(suspect.trial)) this.orphan(suspect);
  }

  private file({ among, cause }: Attribution, committed: Omit<Filed, 'at'>): void {
    if (cause) {
      const { suspect, at } = cause;
      suspect.commits++;
      if (suspect.wanted) this.trials.get(suspect.trial)?.committed.push({ ...committed, at: at! });
      return;
    }
    const reason = `a change to ${committed.rows[0]!.table} may have come from any of several calls`;
    for (const known of among.flatMap(({ trial, wanted }) => (wanted && this.trials.get(trial)) || [])) {
      known.doubt = reason;
      if (among[0]!.connection) known.trial!.options.timings.sharesConnections = true;
      else this.turns.keepApart(among);
    }
  }
}

function sessionOf({ connection, info }: Suspect, store: Store): number | undefined {
  return connection?.feed.store === store ? connection.feed.sessionOf(info!, connection.link.tap) : undefined;
}

export function isLocalRequest({ protocol, target }: CallInfo): boolean {
  return protocol.startsWith('http') && (!target || isLoopback(target.host));
}
