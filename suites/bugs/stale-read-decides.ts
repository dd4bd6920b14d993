import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// Only a search stands between the customer and a second account.
export default defineSuite(
  serviceSuite('firstPurchase', ['openAccount', 'charge', 'ship'], { looksBeforeOpening: true }),
);
