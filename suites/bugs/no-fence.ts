import { defineSuite } from '../../chaos/index.js';
import { startShop } from '../shop/shop.js';
import { handWritten } from '../shop/variants.js';

// An undo that finds nothing leaves no tombstone, so a slow request can still land after it.
export default defineSuite({ ...handWritten, setup: (servers) => startShop(servers, { tombstones: false }) });
