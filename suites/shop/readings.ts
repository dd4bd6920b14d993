import type { Effect, Events } from '../../chaos/index.js';
import type { Shop } from './shop.js';

const STEPS: Record<string, string> = { inventory: 'reserve', payment: 'pay', carrier: 'ship' };

export async function readEffects(orderId: string, { db }: Shop): Promise<Effect[]> {
  const rows = await db
    .selectFrom('shop.ledger')
    .selectAll()
    .where('order_id', '=', orderId)
    .orderBy('position')
    .execute();
  return rows.map(({ service, entry, amount_minor }) => ({
    step: STEPS[service]!,
    type: entry,
    detail: amount_minor?.toLocaleString('en'),
  }));
}

/** The expected events follow from the order's state, so one that never reached the outbox is missed too. */
export function readEvents(orderId: string, { db }: Shop): Promise<Events> {
  return db
    .transaction()
    .setIsolationLevel('repeatable read')
    .execute(async (snapshot) => {
      const outbox = snapshot
        .selectFrom('saga_chaos.outbox')
        .select('subject')
        .where('subject', '=', orderId);
      const pending = await outbox.where('published_at', 'is', null).execute();
      const steps = await snapshot
        .selectFrom('orders.steps')
        .selectAll()
        .where('order_id', '=', orderId)
        .execute();
      const applied = await snapshot
        .selectFrom('shop.notifications')
        .select('type')
        .where('order_id', '=', orderId)
        .execute();
      return {
        committed: steps.flatMap((row) =>
          (['done', 'undone'] as const).flatMap((to) => (row[to] ? `${row.step}.${to}` : [])),
        ),
        applied: applied.map(({ type }) => type),
        pending: pending.length,
      };
    });
}
