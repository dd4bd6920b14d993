import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// The invitations go out in one request, and the list of those that failed is not read.
export default defineSuite(serviceSuite('party', ['charge', 'invite'], { ignoresFailedEntries: true }));
