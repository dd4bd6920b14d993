import type { Address } from '../network/address.js';
import type { Call } from './protocol.js';

export type Row = Record<string, unknown>;

/** A change with the user's own data in it, which must not reach a journal. An insert has no `before`, and a delete no `after`. */
export interface RowChange {
  table: string;
  /** Absent if the table has no primary key. */
  key?: string;
  /** The key after an update, which may have changed it. */
  newKey?: string;
  before?: Row;
  after?: Row;
}

export interface Transaction {
  rows: RowChange[];
  /** The hash of a Redis command that it came from. */
  command?: string;
}

/**
 * Hears that a session has committed, in the order of the commits. It returns a function if it wants the transaction,
 * which may take longer to read.
 */
export type CommitListener = (session: number) => ((transaction: Transaction) => void) | undefined;

/** The far end of a call's connection. */
export interface Route {
  target: Address;
  servicePort?: number;
}

/** A store's own account of what is committed there. A session is the id that a database gives it, or a Redis client's port. */
export interface ChangeFeed {
  store: 'postgres' | 'mysql' | 'redis';
  /** Resolves once the listener has had all that was committed before this call. */
  catchUp(): Promise<void>;
  /** Whether a call goes to this very store. It is asked once for each connection. */
  carries(call: Call, route: Route): boolean | Promise<boolean>;
  sessionOf(call: Call, route: Route): number | undefined;
  /** Whether any of these sessions is still running a statement. */
  isRunning(sessions: number[]): boolean | Promise<boolean>;
  close(): unknown;
}

export interface FeedOptions {
  listener: CommitListener;
  /** Hears that the feed has broken off. */
  fail: (error: unknown) => void;
}

/** Calls that come while `work` is under way share the next run of it. */
export function coalesced(work: () => Promise<unknown>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () =>
    (next ??= running.then(async () => {
      next = undefined;
      await (running = work());
    }));
}
