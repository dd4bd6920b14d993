import { changeState } from '../order/activities/order-state.js';
import { defineSuite } from '../../chaos/index.js';
import { plainEvents } from './events/plain-events.js';
import { publish } from './events/plain-relay.js';

// There is no outbox. The step commits and then publishes, and its retry finds nothing left to do.
export default defineSuite(
  plainEvents({ relay: undefined }, async (db, transition, event, url) => {
    if (!(await db.transaction().execute((transaction) => changeState(transaction, transition)))) return;
    await publish(url, event).catch((cause: unknown) => {
      throw new Error('The event was not published', { cause });
    });
  }),
);
