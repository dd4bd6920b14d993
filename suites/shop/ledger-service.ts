import { sql } from 'kysely';
import type { Kysely, Selectable } from 'kysely';
import { z } from 'zod';
import type { Reply } from './http.js';
import type { ShopTables } from './tables.js';

type Row = Selectable<ShopTables['shop.ledger']>;

export interface Business {
  name: string;
  doPath: string;
  undoPath: string;
  /** Checks a request, and either prices or refuses it. */
  decide(body: unknown): { amountMinor: number | null } | Reply;
}

const envelope = z.object({ orderId: z.string().min(1), reference: z.string().min(1) });

function receipt({ service, position, entry, amount_minor }: Row): Reply {
  return { status: 201, body: { id: `${service}-${position}`, entry, amountMinor: amount_minor } };
}

/**
 * A stand-in that behaves as real services do: it honours an idempotency key when given one, and acts again
 * when not. With `tombstones`, an undo also refuses any later request for the same reference.
 */
export function ledgerService(
  db: Kysely<ShopTables>,
  business: Business,
  tombstones: boolean,
): (request: { url?: string; headers: Record<string, unknown> }, body: unknown) => Promise<Reply> {
  return async ({ url, headers }, body) => {
    if (url !== business.doPath && url !== business.undoPath)
      return { status: 404, body: { error: 'no such path' } };
    const { orderId, reference } = envelope.parse(body);
    const key = z
      .string()
      .nullable()
      .parse(headers['idempotency-key'] ?? null);
    const decision = url === business.doPath ? business.decide(body) : undefined;

    return db.transaction().execute(async (transaction) => {
      // Concurrent duplicates, and a request that races its undo, take turns here.
      await sql`select pg_advisory_xact_lock(hashtextextended(${orderId}, 0))`.execute(transaction);
      const ledger = transaction.selectFrom('shop.ledger').selectAll().where('service', '=', business.name);
      const rows = await ledger.where('order_id', '=', orderId).execute();
      const related = rows.filter((row) => row.reference === reference);

      // Ahead of the key: repeating the first reply would report an effect that is no longer there.
      if (decision && tombstones && related.some(({ entry }) => entry !== 'done')) {
        return { status: 410, body: { error: 'this request has been undone' } };
      }
      const repeated = rows.find((row) => key !== null && row.idempotency_key === key);
      if (repeated) return receipt(repeated);
      if (decision && 'status' in decision) return decision;

      const done = related.find(({ entry }) => entry === 'done');
      const row = {
        service: business.name,
        order_id: orderId,
        reference,
        idempotency_key: key,
        entry: decision ? 'done' : done ? 'undone' : 'nothing-to-undo',
        amount_minor: decision ? decision.amountMinor : (done?.amount_minor ?? null),
      } as const;
      return receipt(
        await transaction.insertInto('shop.ledger').values(row).returningAll().executeTakeFirstOrThrow(),
      );
    });
  };
}
