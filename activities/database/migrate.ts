import type { Kysely } from 'kysely';
import { migrateSchema } from './migrate-schema.js';
import { sagas } from './migrations/001-sagas.js';
import { outbox } from './migrations/002-outbox.js';
import { relay } from './migrations/003-relay.js';
import { inbox } from './migrations/004-inbox.js';
import { oneRecord } from './migrations/004-record.js';
import { inboxPruning } from './migrations/005-inbox.js';
import { relayLanes } from './migrations/005-relay.js';
import { sagaPaths } from './migrations/006-saga-paths.js';
import { inboxStamps } from './migrations/007-inbox.js';
import { outboxStamps } from './migrations/007-outbox.js';
import { sagaStarts } from './migrations/007-sagas.js';

// A released migration never changes: add the next one.
const MIGRATIONS = {
  '001-sagas': sagas,
  '002-outbox': outbox,
  '003-relay': relay,
  '004-inbox': inbox,
  '004-record': oneRecord,
  '005-inbox': inboxPruning,
  '005-relay': relayLanes,
  '006-saga-paths': sagaPaths,
  '007-inbox': inboxStamps,
  '007-outbox': outboxStamps,
  '007-sagas': sagaStarts,
};

/** Creates or upgrades the library's tables, all in the schema `saga_chaos`. */
export function migrate<Tables>(db: Kysely<Tables>): Promise<void> {
  return migrateSchema(db, 'saga_chaos', MIGRATIONS);
}
