import { defineSuite } from '../../chaos/index.js';
import { applyIfNew, plainConsumer } from './events/plain-consumer.js';
import { plainEvents } from './events/plain-events.js';

// With no transaction around them, the event's id is committed ahead of its effect.
export default defineSuite(plainEvents({ consumer: plainConsumer(applyIfNew) }));
