// The hand-written saga, whose first two steps announce themselves through an outbox of its own, and correct.
import { sql } from 'kysely';
import type { Kysely } from 'kysely';
import { changeState, eventOf } from '../../../activities/order/order-state.js';
import type { OrderStep, OrderTables, Transition } from '../../../activities/order/order-state.js';
import type { Suite } from '../../../chaos/index.js';
import type { StepContext } from '../../../workflows/index.js';
import { withInvalidStatus } from '../../shop/notifications.js';
import { eventsReader } from '../../shop/readings.js';
import type { ReadOutbox } from '../../shop/readings.js';
import { connect } from '../../shop/shop-suite.js';
import type { Shop } from '../../shop/shop.js';
import { handWritten, plainActivities } from '../../shop/variants.js';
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
    ...handWritten,
    activities({ databaseUrl, config, eventsUrl }) {
      const [db, activities] = [connect(databaseUrl), plainActivities(config)];
      const announcing = (step: OrderStep) => async (input: never, context: StepContext) => {
        const reply = await activities[step](input, context);
        const transition = { ...(input as { orderId: string }), step, to: 'done', key: context.key } as const;
        await announce(db, transition, { id: context.key, ...eventOf(transition) }, eventsUrl);
        return reply;
      };
      return { ...activities, reserve: announcing('reserve'), pay: announcing('pay') };
    },
    async setup(servers) {
      const shop = await handWritten.setup!(servers);
      await sql.raw(TABLES).execute(shop.db);
      return shop;
    },
    events: eventsReader(readOutbox),
    redrive: (orderId, { db }) =>
      sql`update plain.outbox set state = 'new' where subject = ${orderId} and state = 'dead'`.execute(db),
    eventPath: { relay: plainRelay(), consumer: plainConsumer(), invalidData: withInvalidStatus, ...path },
  };
}
