import { sql } from 'kysely';
import type { Kysely, Transaction } from 'kysely';
import { addToOutbox } from '../../../activities/index.js';
import type { NewEvent } from '../../../activities/index.js';

export type OrderStep = 'reserve' | 'pay' | 'ship';

export interface OrderTables {
  'orders.steps': { order_id: string; step: OrderStep; done: boolean; undone: boolean };
}

export interface Transition {
  orderId: string;
  step: OrderStep;
  to: 'done' | 'undone';
  key: string;
}

export async function migrateOrders<Tables>(db: Kysely<Tables>): Promise<void> {
  await sql`
    create schema if not exists orders;
    create table if not exists orders.steps (
      order_id text not null,
      step text not null,
      done boolean not null,
      undone boolean not null,
      primary key (order_id, step)
    )`.execute(db);
}

/** Resolves to whether anything changed. A repeat does not, nor a step that trails its own undoing. */
export async function changeState(
  transaction: Transaction<OrderTables>,
  { orderId, step, to }: Transition,
): Promise<boolean> {
  const changed = await transaction
    .insertInto('orders.steps')
    .values({ order_id: orderId, step, done: to === 'done', undone: to === 'undone' })
    .onConflict((conflict) =>
      to === 'done'
        ? conflict.doNothing()
        : conflict
            .columns(['order_id', 'step'])
            .doUpdateSet({ undone: true })
            .where('orders.steps.undone', '=', false),
    )
    .returning('step')
    .executeTakeFirst();
  return changed !== undefined;
}

export function eventOf({ orderId, step, to }: Transition): NewEvent {
  return { source: 'orders', type: `${step}.${to}`, subject: orderId, data: { step, status: to } };
}

/** Writes a state change and its event together. */
export async function recordTransition(db: Kysely<OrderTables>, transition: Transition): Promise<void> {
  await db.transaction().execute(async (transaction) => {
    if (await changeState(transaction, transition))
      await addToOutbox(transaction, { key: transition.key }, eventOf(transition));
  });
}
