import { sql } from 'kysely';
import type { Kysely, Transaction } from 'kysely';

/** Commits the event's id together with the handler's changes. Returns `false` for a duplicate. */
export function applyOnce<Tables>(
  db: Kysely<Tables>,
  { consumer, eventId }: { consumer: string; eventId: string },
  handler: (transaction: Transaction<Tables>) => Promise<unknown>,
): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    const { rows } = await sql`
      insert into saga_chaos.inbox (consumer, event_id) values (${consumer}, ${eventId})
      on conflict do nothing returning event_id`.execute(transaction);
    if (rows.length > 0) await handler(transaction);
    return rows.length > 0;
  });
}
