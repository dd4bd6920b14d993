import { sql } from 'kysely';
import type { Kysely, Transaction } from 'kysely';
import { failureOf } from '../events/failure.js';
import { refusal } from '../saga/refusal.js';
import { advance, keep, setAside, takeTurn } from './inbox-store.js';
import type { Standing } from './inbox-store.js';
import type { Message } from './message.js';

/** `waiting`: it is kept, for its turn or for a retry. */
export type Receipt = 'applied' | 'duplicate' | 'waiting' | 'dead-letter';

export interface Settled {
  receipt: Receipt;
  freedNext?: boolean;
  error?: Error;
}

export interface SettleOptions {
  joinMidway?: boolean;
  retryDelayMs: number;
  /** How long to wait for another process to finish with the subject. */
  waitMs: number;
}

type Work<Tables> = (transaction: Transaction<Tables>) => Promise<void>;

/** The handler's transaction cannot be used to record its failure, which is the `cause`. */
export class TransactionLost extends Error {}

/** An event that was made after all those whose ids were pruned is no copy, but comes from a restored producer. */
function isForgottenCopy(
  { sequence, event }: Message,
  { prunedThrough, prunedBefore, failed }: Standing,
): boolean {
  if (typeof event === 'string' || failed || sequence === 0 || sequence > (prunedThrough ?? 0)) return false;
  return !(typeof event.time === 'string' && Date.parse(event.time) > prunedBefore!);
}

async function settleIn<Tables>(
  transaction: Transaction<Tables>,
  message: Message,
  work: Work<Tables>,
  { joinMidway, retryDelayMs, waitMs }: SettleOptions,
): Promise<Settled> {
  const { consumer, sequence, id } = message;
  const standing = await takeTurn(transaction, message, waitMs);
  if (!standing) return setAside(transaction, message).then(() => ({ receipt: 'waiting' }));
  const { last, firstKept, applied, attempts, discarded, resting } = standing;
  const next = last === null ? (joinMidway ? Math.min(sequence, firstKept ?? sequence) : 1) : last + 1;
  if (sequence > next) return keep(transaction, message).then(() => ({ receipt: 'waiting' }));
  if (applied || discarded || isForgottenCopy(message, standing))
    return { receipt: 'duplicate', freedNext: await advance(transaction, message) };
  if (resting) return { receipt: resting };

  await sql`savepoint saga_chaos_inbox`.execute(transaction);
  try {
    // Dropping it as a duplicate would lose every event of a producer whose database was restored.
    if (sequence > 0 && sequence < next)
      throw refusal(`It is number ${sequence} of its subject, but other events were applied up to ${last}`);
    await work(transaction);
    // A deferred constraint would fail at COMMIT, where the event could no longer be kept.
    await sql`set constraints all immediate`.execute(transaction);
    return { receipt: 'applied', freedNext: await advance(transaction, message) };
  } catch (cause) {
    if (cause instanceof TransactionLost) throw cause;
    await sql`rollback to savepoint saga_chaos_inbox`.execute(transaction).catch(() => {
      throw new TransactionLost('The connection was lost in the handler', { cause });
    });
    const failure = failureOf(cause, attempts ?? 0, retryDelayMs);
    await keep(transaction, message, failure);
    const dead = failure.retryMs === null;
    const fate = dead ? 'is now a dead letter' : 'will be tried again';
    const error = new Error(`${consumer}: the event ${id} ${fate}: ${failure.error}`, { cause });
    return { receipt: dead ? 'dead-letter' : 'waiting', error };
  }
}

/** Runs `work` if the message is new and its turn has come, and commits the record of what became of it. */
export function settle<Tables>(
  db: Kysely<Tables>,
  message: Message,
  work: Work<Tables>,
  options: SettleOptions,
): Promise<Settled> {
  const attempt = (each: Work<Tables>): Promise<Settled> =>
    db
      .transaction()
      .setIsolationLevel('read committed')
      .execute((transaction) => settleIn(transaction, message, each, options));
  return attempt(work).catch((lost: unknown) => {
    if (!(lost instanceof TransactionLost)) throw lost;
    // A handler that outlasts its transaction each time would otherwise never be kept, nor back off.
    return attempt(() => Promise.reject(lost.cause as Error));
  });
}
