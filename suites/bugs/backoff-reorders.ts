import { sql } from 'kysely';
import { defineSuite } from '../../chaos/index.js';
import { plainEvents } from './events/plain-events.js';
import { plainRelay } from './events/plain-relay.js';

// A row that waits for its retry no longer holds back its key.
const relay = plainRelay({
  holdsBack: sql`earlier.subject = row.subject and (earlier.due_at <= now() or earlier.state = 'dead')`,
});

export default defineSuite(plainEvents({ relay }));
