import { sql } from 'kysely';
import type { Transaction } from 'kysely';

/** The attributes are those of a CloudEvent. */
export interface OutboxEvent {
  /** Derive it from the step's key: adding the same id again changes nothing. */
  id: string;
  source: string;
  type: string;
  /** What the event is about, such as an order's id. */
  subject: string;
  data: unknown;
}

/** Adds an event to the caller's transaction, so that it exists exactly if the state change does. */
export async function addToOutbox<Tables>(
  transaction: Transaction<Tables>,
  event: OutboxEvent,
): Promise<void> {
  await sql`
    insert into saga_chaos.outbox (id, source, type, subject, data)
    values (${event.id}, ${event.source}, ${event.type}, ${event.subject}, ${JSON.stringify(event.data ?? null)})
    on conflict (id) do nothing`.execute(transaction);
}
