import { defineSuite } from '../../chaos/index.js';
import { plainEvents } from './events/plain-events.js';
import { plainRelay } from './events/plain-relay.js';

// A row is marked as sent before anyone has acknowledged it.
const relay = plainRelay({
  async send(publish, mark) {
    await mark('sent');
    await publish();
  },
});

export default defineSuite(plainEvents({ relay }));
