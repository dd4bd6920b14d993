import { CompiledQuery } from 'kysely';
import { z } from 'zod';
import { hashChain } from '../../workflows/saga/keys.js';
import { carry } from '../events/cause.js';
import type { Cause } from '../events/cause.js';
import { attribute, envelope, MOST_EVENT_BYTES } from '../events/cloud-event.js';
import { traceCreating } from '../events/tracing.js';
import { refusal } from '../saga/refusal.js';

export interface NewEvent {
  source: string;
  type: string;
  /** The key, such as an order's id: events with one source and subject are delivered in order. */
  subject: string;
  data: unknown;
  /** Tells apart events of one cause that have the same source, type and subject. */
  name?: string;
}

type Rows = Promise<{ rows: unknown[] }>;

/** A Kysely transaction, or a pg client after BEGIN. */
export type OpenTransaction =
  | { isTransaction: true; executeQuery(query: CompiledQuery): Rows }
  | { query(text: string, values: unknown[]): Rows; getTransactionStatus?(): string | null };

const ADD = 'select saga_chaos.add_event($1, $2, $3, $4) as result';
const outgoing = envelope.extend({ subject: attribute });
/** Leaves room for what the relay adds. */
const MOST_BYTES = MOST_EVENT_BYTES - 100;

function add(transaction: OpenTransaction, values: unknown[]): Rows {
  if ('executeQuery' in transaction) {
    if (transaction.isTransaction) return transaction.executeQuery(CompiledQuery.raw(ADD, values));
  } else if (!('totalCount' in transaction) && transaction.getTransactionStatus?.() !== 'I') {
    return transaction.query(ADD, values);
  }
  throw refusal('addToOutbox needs the open transaction of your state change, or the two could part ways');
}

/**
 * Adds an event to the caller's transaction, so that it exists exactly if the state change does. Its id
 * derives from the cause, so a retry adds nothing. Resolves to that id.
 */
export async function addToOutbox(
  transaction: OpenTransaction,
  cause: Cause,
  { source, type, subject, data = null, name }: NewEvent,
): Promise<string> {
  if (!cause.key) throw refusal(`The event ${type} has no cause. Pass the step's context, or { key }`);
  const id = hashChain(cause.key, source, type, subject, name ?? null);
  const time = new Date().toISOString();
  const event = { specversion: '1.0', id, source, type, subject, time, ...carry(cause), data };
  const { error } = outgoing.safeParse(event);
  if (error) throw refusal(`This is not a valid event:\n${z.prettifyError(error)}`);

  const { rows } = await traceCreating(event, (trace) => {
    const body = JSON.stringify({ ...event, ...trace });
    if (Buffer.byteLength(body) > MOST_BYTES)
      throw refusal(`The event ${type} is over 1 MB. Store its data, and send a reference`);
    return add(transaction, [id, source, subject, body]);
  });
  if ((rows[0] as { result: string }).result === 'twice')
    throw refusal(`This transaction already has a ${type} for ${subject} from this cause. Give each a name`);
  return id;
}
