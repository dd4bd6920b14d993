import type { Kysely } from 'kysely';
import { migrateSchema } from '../database/migrate-schema.js';

const shards = `
  create table saga_chaos_kinesis.shards (
    consumer text not null,
    stream text not null,
    shard text not null,
    -- Tells this shard from one of the same name in a stream that was deleted and made again.
    first_sequence text not null,
    parents text[] not null,
    added_at timestamptz not null default now(),
    -- The last record that the inbox has.
    checkpoint text,
    -- Where to read next. Unlike the checkpoint, it moves across stretches with no records.
    iterator text,
    finished boolean not null default false,
    -- Changes with each lease, so that a reader whose lease has passed can save nothing.
    lease bigint not null default 0,
    due_at timestamptz not null default now(),
    primary key (consumer, stream, shard)
  )`;

// A released migration never changes: add the next one.
const MIGRATIONS = { '001-shards': shards };

/** Creates or upgrades the table in which Kinesis consumers keep their places, in the schema `saga_chaos_kinesis`. */
export function migrateKinesis<Tables>(db: Kysely<Tables>): Promise<void> {
  return migrateSchema(db, 'saga_chaos_kinesis', MIGRATIONS);
}
