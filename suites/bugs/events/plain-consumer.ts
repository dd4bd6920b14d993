// A small consumer written without the library. It relies on its relay for order.
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { z } from 'zod';
import { createDatabase } from '../../../activities/index.js';
import type { EventContext } from '../../../chaos/index.js';
import { serve } from '../../shop/http.js';
import { changeSchema, notify } from '../../shop/notifications.js';
import type { ShopTables } from '../../shop/tables.js';

const eventSchema = z.object({ id: z.string(), type: z.string(), subject: z.string(), data: changeSchema });

type Handle = (db: Kysely<ShopTables>, event: z.infer<typeof eventSchema>) => Promise<unknown>;

/** Notes the event's id and, if that is new, applies it. */
export const applyIfNew: Handle = async (db, event) => {
  const noted = await sql`insert into plain.seen values (${event.id}) on conflict do nothing`.execute(db);
  if (noted.numAffectedRows) await notify(db, event);
};

const sound: Handle = (db, event) =>
  db.transaction().execute((transaction) => applyIfNew(transaction, event));

export function plainConsumer(handle = sound): (context: EventContext<unknown>) => Promise<string> {
  return async ({ databaseUrl }) => {
    const db = createDatabase<ShopTables>({ connectionString: databaseUrl });
    const { url } = await serve(async (_, body) => {
      await handle(db, eventSchema.parse(body));
      return { status: 200, body: {} };
    });
    return url;
  };
}
