import { defineSuite } from '../../chaos/index.js';
import { startShop } from '../shop/shop.js';
import { handWritten } from '../shop/variants.js';

// A refund that finds nothing leaves no tombstone, so a slow charge can still land after it.
export default defineSuite({
  ...handWritten,
  setup: (servers) => startShop(servers, { unfenced: 'payment' }),
  // A hand-written saga survives a reset only by the same tombstones.
  faults: {},
});
