import { CompiledQuery } from 'kysely';
import { z } from 'zod';
import { hashChain } from '../../workflows/saga/keys.js';
import { carry } from '../events/cause.js';
import type { Cause } from '../events/cause.js';
import { attribute, envelope, MOST_EVENT_BYTES } from '../events/cloud-event.js';
import { digestOf } from '../events/digest.js';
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
  | { isTransaction: true; withoutPlugins(): { executeQuery(query: CompiledQuery): Rows } }
  | { query(text: string, values: unknown[]): Rows; getTransactionStatus?(): string | null };

const ADD = 'select saga_chaos.add_event($1, $2, $3, $4) as result';
const EARLIER = 'select event::text as result from saga_chaos.outbox where id = $1';
const outgoing = envelope.extend({ subject: attribute });
/** Leaves room for the attributes of its order. */
const MOST_BYTES = MOST_EVENT_BYTES - 100;

async function ask(
  transaction: OpenTransaction,
  text: string,
  values: unknown[],
): Promise<string | undefined> {
  const { rows } = await send(transaction, text, values);
  return (rows[0] as { result: string } | undefined)?.result;
}

function send(transaction: OpenTransaction, text: string, values: unknown[]): Rows {
  if ('withoutPlugins' in transaction) {
    if (transaction.isTransaction)
      return transaction.withoutPlugins().executeQuery(CompiledQuery.raw(text, values));
  } else if (!('totalCount' in transaction) && transaction.getTransactionStatus?.() !== 'I') {
    return transaction.query(text, values);
  }
  throw refusal('addToOutbox needs the open transaction of your state change, or the two could part ways');
}

const digestIn = (event: string): string => digestOf((JSON.parse(event) as { data: unknown }).data);

/**
 * Adds an event to the caller's transaction, so that it exists exactly if the state change does. Its id
 * derives from the cause, so a retry adds nothing, and one with other data is refused. Resolves to that id.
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

  const result = await traceCreating(event, (trace) => {
    const body = JSON.stringify({ ...event, ...trace });
    if (Buffer.byteLength(body) > MOST_BYTES)
      throw refusal(`The event ${type} is over 1 MB. Store its data, and send a reference`);
    return ask(transaction, ADD, [id, source, subject, body]);
  });
  if (result === 'twice')
    throw refusal(`This transaction already has a ${type} for ${subject} from this cause. Give each a name`);
  const earlier = result === 'repeat' && (await ask(transaction, EARLIER, [id]));
  if (earlier && digestIn(earlier) !== digestIn(JSON.stringify(event)))
    throw refusal(
      `This cause has already added a ${type} for ${subject}, with other data. ` +
        'Give a new event a key or a name of its own, and a retry the same data',
    );
  return id;
}
