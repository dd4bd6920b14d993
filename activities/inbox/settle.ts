import { sql } from 'kysely';
import type { Kysely, Transaction } from 'kysely';
import { execute } from '../database/query.js';
import { failureOf } from '../events/failure.js';
import { refusal } from '../saga/refusal.js';
import { advance, keep, setAside, takeTurn } from './inbox-store.js';
import type { Standing } from './inbox-store.js';
import type { Message } from './message.js';
import { isForgottenCopy, placeOf } from './order.js';
import type { Place } from './order.js';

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

const ADVICE = 'Redrive it to apply it all the same, or discard it';

/** Why an event needs an operator's word before it is applied, if it does. */
function doubtAbout({ sequence, digest }: Message, standing: Standing, place: Place): string | undefined {
  if (place === 'overtaken' && !standing.applied)
    return `It is number ${sequence} of its subject, and came after a later event was applied. ${ADVICE}`;
  if (place === 'next' && digest && standing.digest && digest !== standing.digest)
    return `An event with its id and other data was applied, so its producer has used a key twice. ${ADVICE}`;
}

async function settleIn<Tables>(
  transaction: Transaction<Tables>,
  message: Message,
  work: Work<Tables>,
  { joinMidway, retryDelayMs, waitMs }: SettleOptions,
): Promise<Settled> {
  const { consumer, id } = message;
  const standing = await takeTurn(transaction, message, waitMs);
  if (!standing) return setAside(transaction, message).then(() => ({ receipt: 'waiting' }));
  const { applied, attempts, discarded, resting, retried } = standing;
  const place = placeOf(message, standing, joinMidway);
  if (place === 'early') return keep(transaction, message).then(() => ({ receipt: 'waiting' }));

  const doubt = doubtAbout(message, standing, place);
  const forgotten = (place === 'overtaken' || place === 'renumbered') && isForgottenCopy(message, standing);
  const record = (): Promise<boolean> => advance(transaction, message, place === 'next');
  if ((applied && !doubt) || discarded || forgotten)
    return { receipt: 'duplicate', freedNext: await record() };
  if (resting) return { receipt: resting };

  await execute(transaction, sql`savepoint saga_chaos_inbox`);
  try {
    if (doubt && !retried) throw refusal(doubt);
    await work(transaction);
    // A deferred constraint would fail at COMMIT, where the event could no longer be kept.
    await execute(transaction, sql`set constraints all immediate`);
    return { receipt: 'applied', freedNext: await record() };
  } catch (cause) {
    if (cause instanceof TransactionLost) throw cause;
    await execute(transaction, sql`rollback to savepoint saga_chaos_inbox`).catch(() => {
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
