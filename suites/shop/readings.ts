import type { Effect, Events } from '../../chaos/index.js';
import type { Shop } from './shop.js';

/** `steps` names each service's step. With `byReference`, a step may have an effect for each reference. */
export function effectsReader(
  steps: Record<string, string>,
  { byReference = false } = {},
): (orderId: string, shop: Pick<Shop, 'db'>) => Promise<Effect[]> {
  return async (orderId, { db }) => {
    const rows = await db
      .selectFrom('shop.ledger')
      .selectAll()
      .where('order_id', '=', orderId)
      .orderBy('position')
      .execute();
    return rows.map(({ service, entry, amount_minor, reference }) => ({
      step: steps[service]!,
      type: entry,
      ...(byReference && { operation: reference.slice(0, 8) }),
      detail: amount_minor?.toLocaleString('en'),
    }));
  };
}

async function sagaRecord(
  trial: string,
  { db }: Pick<Shop, 'db'>,
): Promise<{ status: string; left_steps: { step: string }[] } | undefined> {
  const sagas = db.selectFrom('saga_chaos.sagas').select(['status', 'left_steps']);
  return sagas.where('workflow_id', '=', trial).executeTakeFirst();
}

/** For a saga on the library, whose record also tells of the reconciler's work. */
export const libraryRecord = {
  async parked(trial: string, shop: Pick<Shop, 'db'>) {
    const record = await sagaRecord(trial, shop);
    return record?.status === 'needs-attention' ? record.left_steps.map(({ step }) => step) : undefined;
  },
  atRest: async (trial: string, shop: Pick<Shop, 'db'>) =>
    ((await sagaRecord(trial, shop))?.status ?? 'closed') === 'closed',
};

/** An order's events, as its outbox knows them, in their order. */
export type ReadOutbox = (
  snapshot: Shop['db'],
  orderId: string,
) => Promise<{ type: string; state: 'sent' | 'pending' | 'dead' }[]>;

/** The expected events follow from the order's state, so one that never reached the outbox is missed too. */
export function eventsReader(
  readOutbox: ReadOutbox,
): (orderId: string, shop: Pick<Shop, 'db'>) => Promise<Events> {
  async function read(snapshot: Shop['db'], orderId: string): Promise<Events> {
    const outbox = await readOutbox(snapshot, orderId);
    const steps = await snapshot
      .selectFrom('orders.steps')
      .selectAll()
      .where('order_id', '=', orderId)
      .execute();
    const notified = snapshot.selectFrom('shop.notifications').selectAll().where('order_id', '=', orderId);
    const applied = await notified.orderBy('position').execute();
    return {
      committed: steps.flatMap((row) =>
        (['done', 'undone'] as const).flatMap((to) => (row[to] ? `${row.step}.${to}` : [])),
      ),
      applied: applied.map(({ type }) => type),
      deadLettered: outbox.flatMap(({ type, state }) => (state === 'dead' ? type : [])),
      pending: outbox.filter(({ state }) => state === 'pending').length,
      sequences: [outbox.map(({ type }) => type)],
      state: {
        producer: Object.fromEntries(steps.map(({ step, undone }) => [step, undone ? 'undone' : 'done'])),
        consumer: Object.fromEntries(applied.map(({ step, status }) => [step, status])),
      },
    };
  }
  return (orderId, { db }) =>
    db
      .transaction()
      .setIsolationLevel('repeatable read')
      .execute((snapshot) => read(snapshot, orderId));
}
