import { sql } from 'kysely';
import { defineSuite } from '../../chaos/index.js';
import { plainEvents } from './events/plain-events.js';
import { plainRelay } from './events/plain-relay.js';

// The relay goes on from the highest id it has seen, though ids are handed out before their commits.
const relay = plainRelay({
  notices: sql`id > (select coalesce(max(id), 0) from plain.outbox where due_at is not null)`,
});

export default defineSuite(plainEvents({ relay }));
