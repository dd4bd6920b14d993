import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// The schema of the customer's record refuses a field that it does not know.
export default defineSuite(serviceSuite('purchase', ['charge', 'ship'], { refusesUnknownFields: true }));
