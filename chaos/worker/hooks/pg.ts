import { AsyncResource } from 'node:async_hooks';
import type pg from 'pg';
import { explain } from '../../core/errors.js';
import { traceSocket } from '../../network/trace-socket.js';
import type { PostgresReply } from '../../protocols/postgres/conversation.js';
import { postgres } from '../../protocols/postgres/postgres.js';
import { abandonedTrials, currentAttempt, type Attempt, type Harness } from '../attempt.js';
import type { CallInfo } from '../rpc.js';
import type { PgClient, PgSessions, Session } from './pg-sessions.js';
import type { Sockets } from './sockets.js';

type Method<This> = (this: This, ...args: unknown[]) => unknown;
type CheckedOut = (error: Error | undefined, client?: PgClient, release?: unknown) => void;

/** The text of what pg's `query` was given. */
export function statementText(query: unknown): string {
  return typeof query === 'string' ? query : ((query as { text?: string }).text ?? '');
}

/** Hands the server's messages to the conversation, ahead of pg's own listeners. */
export function follow(connection: pg.Connection, hear: (reply: PostgresReply) => unknown): void {
  connection
    .prependListener('commandComplete', ({ text }: { text: string }) => hear({ tag: text }))
    .prependListener('errorMessage', () => hear({ error: true }))
    .prependListener('readyForQuery', ({ status }: { status: string }) => hear({ status }));
}

function describe(client: PgClient, session: Session, text: string): CallInfo {
  return {
    protocol: 'postgres',
    ...session.conversation.request(text),
    session: { database: client.database, pid: client.processID },
    pooled: session.pool !== undefined,
  };
}

/** A statement that queues behind another gets no fault: holding it back would hold that one too. */
async function reportQueued(
  client: PgClient,
  session: Session,
  attempt: Attempt,
  text: string,
  harness: Harness,
): Promise<void> {
  const { connection } = client;
  let applied = false;
  const answered = new Promise<string | undefined>((resolve) => {
    const settle = (error?: string): void => {
      connection.off('readyForQuery', ready).off('end', closed);
      resolve(error);
    };
    const ready = (): void => {
      applied ||= session.applied === true;
      if (client.readyForQuery) settle();
    };
    const closed = (): void => settle('the connection closed');
    connection.setMaxListeners(0).on('readyForQuery', ready).on('end', closed);
  });
  const call = { ...describe(client, session, text), commits: undefined, queuedOn: session.link };
  const orders = await harness.callStarted(attempt.ref, { ...call, extra: attempt.extra });
  const error = await answered;
  if (orders) void harness.callEnded.asEvent(attempt.ref, orders.id, error, applied && call.writes);
}

/** Holds a statement's bytes back until the harness has had its say. */
async function reportStatement(
  client: PgClient,
  session: Session,
  attempt: Attempt,
  text: string,
  harness: Harness,
): Promise<void> {
  const { connection } = client;
  const { stream } = connection;
  const answered = new Promise<{ error: unknown; applied?: boolean }>((resolve) => {
    const settle = (error?: unknown): void => {
      connection.off('readyForQuery', ready).off('end', closed);
      resolve({ error, applied: !error && session.applied });
    };
    const ready = (): void => settle();
    const closed = (): void => settle(new Error('the connection closed'));
    connection.on('readyForQuery', ready).on('end', closed);
  });

  stream.cork();
  const orders = await harness.callStarted(attempt.ref, {
    ...describe(client, session, text),
    link: session.link,
    extra: attempt.extra,
  });
  if (orders?.faulted) session.faultedBy = attempt;
  const trace = orders?.faulted ? traceSocket(stream) : undefined;
  if (abandonedTrials.has(attempt.ref.trial)) stream.destroy();
  else stream.uncork();

  const { error, applied } = await answered;
  if (!orders) return;
  void harness.callEnded.asEvent(
    attempt.ref,
    orders.id,
    error === undefined ? undefined : explain(error),
    applied,
  );
  if (trace) void harness.callTraced.asEvent(attempt.ref, orders.id, trace());
}

function hookClient(
  prototype: Record<'connect' | 'query' | 'emit', Method<PgClient>>,
  sessions: PgSessions,
  sockets: Sockets,
  harness: Harness,
): void {
  const { connect, query, emit } = prototype;

  prototype.connect = function (...args) {
    const session: Session = { conversation: postgres.open(), holder: currentAttempt.getStore() };
    sessions.open.set(this, session);
    follow(this.connection, (reply) => (session.applied = session.conversation.reply(reply)));
    this.connection
      // pg hands a new client out a moment before it calls it ready.
      .prependOnceListener('readyForQuery', () => (session.unused = true))
      // Later than pg's own listener, which may still raise an error that needs its session to be blamed.
      .once('end', () => process.nextTick(() => sessions.closed(this)));
    // A link for each connection lets a fault hit the real pool, and yet only one trial.
    sockets.route(this.connection.stream, (link) => (session.link = link));
    return connect.apply(this, args);
  };

  prototype.query = function (...args) {
    const session = sessions.open.get(this);
    const attempt = session?.pool ? session.holder : currentAttempt.getStore();
    if (session?.link !== undefined && attempt) {
      const report = this.readyForQuery || session.unused ? reportStatement : reportQueued;
      void report(this, session, attempt, statementText(args[0]), harness);
    }
    if (session) session.unused = false;
    return query.apply(this, args);
  };

  prototype.emit = function (...args) {
    try {
      return emit.apply(this, args);
    } catch (error) {
      // An error event that nobody hears ends a real worker. This one is shared, so charge the trial and go on.
      const session = sessions.open.get(this);
      const attempt = session?.faultedBy ?? session?.holder;
      if (args[0] !== 'error' || !attempt) throw error;
      void harness.crashed.asEvent(
        attempt.ref,
        `an error event of a pg client had no listener: ${explain(error)}`,
      );
    }
  };
}

function hookPool(prototype: Record<'connect', Method<pg.Pool>>, sessions: PgSessions): void {
  const { connect } = prototype;
  const watched = new WeakSet<pg.Pool>();

  // The pool calls back in the context of whoever released a client, so the caller is noted beforehand.
  function checkOut(pool: pg.Pool, callback: CheckedOut): void {
    const attempt = currentAttempt.getStore();
    const wait = attempt && { attempt };
    if (!watched.has(pool)) {
      watched.add(pool);
      sessions.largestPool = Math.max(sessions.largestPool, pool.options.max);
      sessions.poolUsed.resolve();
      pool.on('release', (destroyed: unknown, client) => {
        const session = sessions.open.get(client as PgClient);
        if (destroyed) sessions.open.delete(client as PgClient);
        else if (session) sessions.released(client as PgClient, session);
      });
    }
    if (wait && !pool.options.connectionTimeoutMillis) sessions.waiting.add(wait);
    const checkedOut: CheckedOut = (error, client, release) => {
      if (wait) sessions.waiting.delete(wait);
      const session = client && sessions.open.get(client);
      if (session) Object.assign(session, { holder: attempt, pool });
      callback(error, client, release);
    };
    connect.call(pool, AsyncResource.bind(checkedOut));
    if (attempt && pool.waitingCount > pool.idleCount) attempt.poolWasFull = true;
  }

  prototype.connect = function (callback) {
    if (callback) return checkOut(this, callback as CheckedOut);
    return new Promise((resolve, reject) =>
      checkOut(this, (error, client) => (error ? reject(error) : resolve(client))),
    );
  };
}

/** Sees every connection and statement made through this copy of pg. */
export function hookPg(copy: typeof pg, sessions: PgSessions, sockets: Sockets, harness: Harness): void {
  hookClient(copy.Client.prototype as never, sessions, sockets, harness);
  hookPool(copy.Pool.prototype, sessions);
}
