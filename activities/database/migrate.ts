import type { Kysely } from 'kysely';
import { migrateSchema } from './migrate-schema.js';

// A released migration never changes: add the next one.
const MIGRATIONS = {
  '001-sagas': `
    create table saga_chaos.sagas (
      id text primary key,
      name text not null,
      input_hash text not null,
      namespace text not null,
      workflow_id text not null,
      task_queue text not null,
      direction text check (direction in ('forward', 'back')),
      status text not null default 'open' check (status in ('open', 'needs-attention', 'closed')),
      -- Step name to JSON text: jsonb itself refuses some strings that JSON allows.
      compensations jsonb not null default '{}',
      forward_steps text[] not null default '{}',
      left_steps json not null default '[]',
      updated_at timestamptz not null default now()
    );
    create index sagas_unclosed on saga_chaos.sagas (namespace, id) where status <> 'closed';
    create index sagas_workflow on saga_chaos.sagas (workflow_id);`,
  '002-outbox': `
    create table saga_chaos.outbox (
      position bigint generated always as identity primary key,
      id text not null unique,
      source text not null,
      type text not null,
      subject text not null,
      data json not null,
      created_at timestamptz not null default now(),
      published_at timestamptz
    );
    create index outbox_unpublished on saga_chaos.outbox (position) where published_at is null;
    create table saga_chaos.inbox (
      consumer text not null,
      event_id text not null,
      applied_at timestamptz not null default now(),
      primary key (consumer, event_id)
    );`,
};

/** Creates or upgrades the library's tables, all in the schema `saga_chaos`. */
export function migrate<Tables>(db: Kysely<Tables>): Promise<void> {
  return migrateSchema(db, 'saga_chaos', MIGRATIONS);
}
