import type { Generated, Kysely } from 'kysely';
import { migrateSchema } from '../../activities/database/migrate-schema.js';
import type { OrderTables } from '../order/activities/order-state.js';
import type { Effect } from '../../chaos/index.js';

export interface ShopTables extends OrderTables {
  'shop.ledger': {
    position: Generated<string>;
    service: string;
    order_id: string;
    /** The caller's name for the effect. */
    reference: string;
    idempotency_key: string | null;
    entry: Effect['type'];
    amount_minor: number | null;
  };
  /** What the consumer has applied, one row each time. */
  'shop.notifications': {
    position: Generated<string>;
    order_id: string;
    type: string;
    step: string;
    status: string;
  };
  'saga_chaos.sagas': { workflow_id: string; status: string; left_steps: { step: string }[] };
}

export function migrateShop(db: Kysely<ShopTables>): Promise<void> {
  return migrateSchema(db, 'shop', {
    '001-ledger': `
      create table shop.ledger (
        position bigint generated always as identity primary key,
        service text not null,
        order_id text not null,
        reference text not null,
        idempotency_key text,
        entry text not null,
        amount_minor integer,
        unique (service, idempotency_key)
      );
      create index on shop.ledger (order_id);
      create function shop.refuse_change() returns trigger language plpgsql as
        $$ begin raise exception 'the ledger is append-only'; end $$;
      create trigger append_only before update or delete or truncate on shop.ledger
        execute function shop.refuse_change();
      create table shop.notifications (
        position bigint generated always as identity primary key,
        order_id text not null,
        type text not null,
        step text not null,
        status text not null
      );
      create index on shop.notifications (order_id);
      create index on saga_chaos.outbox (stream);
      create index on saga_chaos.inbox_waiting (subject);`,
  });
}
