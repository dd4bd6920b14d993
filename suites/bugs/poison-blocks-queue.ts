import { sql } from 'kysely';
import { defineSuite } from '../../chaos/index.js';
import { plainEvents } from './events/plain-events.js';
import { plainRelay } from './events/plain-relay.js';

// Rows go strictly in turn, and one that is rejected is retried like any other.
const relay = plainRelay({
  holdsBack: sql`true`,
  send: async (publish, mark) => mark((await publish()) === 'sent' ? 'sent' : 'new'),
});

export default defineSuite(plainEvents({ relay }));
