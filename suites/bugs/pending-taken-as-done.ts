import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// The refund's status is not read, so one that is pending counts as made.
export default defineSuite(serviceSuite('purchase', ['charge', 'ship'], { takesPendingAsDone: true }));
