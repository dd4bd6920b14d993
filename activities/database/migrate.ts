import type { Kysely } from 'kysely';
import { migrateSchema } from './migrate-schema.js';
import { sagas } from './migrations/001-sagas.js';
import { outbox } from './migrations/002-outbox.js';
import { relay } from './migrations/003-relay.js';
import { inbox } from './migrations/004-inbox.js';

// A released migration never changes: add the next one.
const MIGRATIONS = { '001-sagas': sagas, '002-outbox': outbox, '003-relay': relay, '004-inbox': inbox };

/** Creates or upgrades the library's tables, all in the schema `saga_chaos`. */
export function migrate<Tables>(db: Kysely<Tables>): Promise<void> {
  return migrateSchema(db, 'saga_chaos', MIGRATIONS);
}
