import { defineSuite } from '../../chaos/index.js';
import { notify } from '../shop/notifications.js';
import { plainConsumer } from './events/plain-consumer.js';
import { plainEvents } from './events/plain-events.js';

// The consumer applies whatever it is given.
export default defineSuite(plainEvents({ consumer: plainConsumer(notify) }));
