// What the planted event bugs vary: a small saga with an outbox, a relay and a consumer of its own, all correct.
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { changeState, eventOf } from '../../order/activities/order-state.js';
import type { OrderStep, OrderTables, Transition } from '../../order/activities/order-state.js';
import type { Suite } from '../../../chaos/index.js';
import { withInvalidStatus } from '../../shop/notifications.js';
import { eventsReader } from '../../shop/readings.js';
import type { ReadOutbox } from '../../shop/readings.js';
import { connect, shopSuite } from '../../shop/shop-suite.js';
import type { Shop } from '../../shop/shop.js';
import type { Announcing } from './announcing.js';
import { plainConsumer } from './plain-consumer.js';
import { plainRelay } from './plain-relay.js';

type Announce = (
  db: Kysely<OrderTables>,
  transition: Transition,
  event: object,
  url: string,
) => Promise<unknown>;

const TABLES = `
  create schema plain;
  create table plain.outbox (
    id integer generated always as identity primary key,
    subject text not null,
    event json not null,
    state text not null default 'new',
    -- Null until the relay has noticed the row.
    due_at timestamptz
  );
  create index on plain.outbox (subject);
  create index on plain.outbox (id) where state <> 'sent';
  create table plain.seen (id text primary key)`;

const throughOutbox: Announce = (db, transition, event) =>
  db.transaction().execute(async (transaction) => {
    if (!(await changeState(transaction, transition))) return;
    await sql`insert into plain.outbox (subject, event) values (${transition.orderId}, ${event})`.execute(
      transaction,
    );
  });

/** A row that the relay has gone past is no longer on its way. */
const readOutbox: ReadOutbox = async (snapshot, orderId) => {
  const { rows } = await sql<Awaited<ReturnType<ReadOutbox>>[number]>`
    select event ->> 'type' as type, case
        when state = 'sent' or due_at is null and id < (select max(id) from plain.outbox where due_at is not null) then 'sent'
        when bool_or(state = 'dead') over (order by id) then 'dead' else 'pending' end as state
    from plain.outbox where subject = ${orderId} order by id`.execute(snapshot);
  return rows;
};

export function plainEvents(path: Partial<Suite['eventPath']> = {}, announce = throughOutbox): Suite<Shop> {
  return {
    workflowsPath: new URL('announcing.js', import.meta.url),
    workflow: 'order',
    activities({ databaseUrl, eventsUrl }): Announcing {
      const db = connect(databaseUrl);
      const announcing = (step: OrderStep) => (orderId: string) => {
        const transition = { orderId, step, to: 'done', key: `${orderId}/${step}` } as const;
        return announce(db, transition, { id: transition.key, ...eventOf(transition) }, eventsUrl);
      };
      return { reserve: announcing('reserve'), pay: announcing('pay') };
    },
    steps: { reserve: null, pay: null },
    inputs: { success: { args: (trial) => [trial] } },
    outcome: ({ error }) => (error ? 'failed' : 'completed'),
    postgres: true,
    async setup(servers) {
      const shop = await shopSuite.setup(servers);
      await sql.raw(TABLES).execute(shop.db);
      return shop;
    },
    async effects(orderId, { db }) {
      const rows = await db
        .selectFrom('orders.steps')
        .select('step')
        .where('order_id', '=', orderId)
        .execute();
      return rows.map(({ step }) => ({ step, type: 'done' }));
    },
    events: eventsReader(readOutbox),
    redrive: (orderId, { db }) =>
      sql`update plain.outbox set state = 'new' where subject = ${orderId} and state = 'dead'`.execute(db),
    eventPath: { relay: plainRelay(), consumer: plainConsumer(), invalidData: withInvalidStatus, ...path },
  };
}
