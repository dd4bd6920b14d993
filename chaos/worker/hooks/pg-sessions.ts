import type { Socket } from 'node:net';
import type pg from 'pg';
import { deferred } from '../../core/wait.js';
import type { PostgresConversation } from '../../protocols/postgres/conversation.js';
import type { Attempt, Harness } from '../attempt.js';
import type { HeldResource } from '../rpc.js';

/** The parts of a pg client that its types leave out. */
export type PgClient = pg.Client & {
  connection: pg.Connection & { stream: Socket };
  connectionParameters: { query_timeout?: number };
  readyForQuery: boolean;
  processID: number;
  release?: (destroy: boolean) => void;
};

export interface Session {
  link?: number;
  conversation: PostgresConversation;
  /** The last statement made a write final. */
  applied?: boolean;
  /** The attempt that has it checked out or, with no pool, that opened it. */
  holder?: Attempt;
  pool?: { _remove(client: PgClient, then: () => void): void; _pulseQueue(): void };
  /** Connected, and yet to be given a statement. */
  unused?: boolean;
  dead?: boolean;
  /** The attempt whose fault hit it. Whatever goes wrong with it later is that trial's doing. */
  faultedBy?: Attempt;
}

/** Who holds which Postgres connection of this worker. */
export class PgSessions {
  readonly open = new Map<PgClient, Session>();
  /** Attempts that wait for a pool that has no time-out. */
  readonly waiting = new Set<{ attempt: Attempt }>();
  readonly poolUsed = deferred();
  largestPool = 0;

  constructor(private readonly harness: Harness) {}

  /** A dead client that is still checked out keeps its place in the pool, so it stays on the books. */
  closed(client: PgClient): void {
    const session = this.open.get(client);
    if (session?.pool && session.holder) session.dead = true;
    else this.open.delete(client);
  }

  /** A session that goes back to its pool inside a transaction spoils the next caller's work. */
  released(client: PgClient, session: Session): void {
    const attempt = session.holder;
    session.holder = undefined;
    if (session.dead) this.open.delete(client);
    if (!attempt) return;
    const check = (): void => {
      if (!session.conversation.inTransaction || !this.open.has(client) || session.holder) return;
      const what = 'a connection went back to the pool inside a transaction';
      void this.harness.leaked.asEvent(attempt.ref, { activity: attempt.activity, what });
      this.discard(client);
    };
    if (client.readyForQuery) process.nextTick(check);
    else client.once('drain', check);
  }

  /** Ends the sessions that a trial holds, which rolls their transactions back. */
  hangUp(trial: string): void {
    for (const [client, { holder }] of this.open)
      if (holder?.ref.trial === trial) client.connection.stream.destroy();
  }

  heldResources(trial: string, reclaim: boolean): HeldResource[] {
    const heldResources: HeldResource[] = [...this.waiting]
      .filter(({ attempt }) => attempt.ref.trial === trial)
      .map(({ attempt }) => ({
        activity: attempt.activity,
        what: 'waits for a full pool, with no time-out',
        starved: true,
      }));

    for (const [client, session] of this.open) {
      const attempt = [session.faultedBy, session.holder].find((each) => each?.ref.trial === trial);
      const what = attempt && this.leak(client, session);
      if (!what) continue;
      heldResources.push({ activity: attempt.activity, what });
      if (reclaim) this.discard(client);
    }
    return heldResources;
  }

  private leak(
    client: PgClient,
    { holder, faultedBy, pool, conversation, dead }: Session,
  ): string | undefined {
    if (faultedBy && !dead && !client.readyForQuery) {
      if (!holder) return 'a connection went back to the pool with a statement unanswered';
      const timesOut = client.connectionParameters.query_timeout && !holder.ended;
      return timesOut ? undefined : 'a statement waits for ever on a half-open connection';
    }
    if (!holder?.ended) return undefined;
    if (pool) return 'a connection was never released to its pool';
    return conversation.inTransaction ? 'a session was left inside a transaction' : undefined;
  }

  /** Takes a leaked connection away, so that it does not spoil the trials that follow. */
  private discard(client: PgClient): void {
    const session = this.open.get(client);
    this.open.delete(client);
    client.on('error', () => {});
    client.release = () => {};
    if (session?.pool) session.pool._remove(client, () => session.pool!._pulseQueue());
    else void client.end();
  }
}
