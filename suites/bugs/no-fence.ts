import { defineSuite } from '../../chaos/index.js';
import { shopSuite } from '../shop/shop-suite.js';
import { startShop } from '../shop/shop.js';

// An undo that finds nothing leaves no tombstone, so a slow request can still land after it.
export default defineSuite({ ...shopSuite, setup: (servers) => startShop(servers, { tombstones: false }) });
