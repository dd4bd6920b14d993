import { defineSuite } from '../chaos/index.js';
import { DECLINED_CARD, UNDELIVERABLE_ADDRESS } from './shop/businesses.js';
import { orderInput, shopSuite } from './shop/shop-suite.js';

export default defineSuite({
  ...shopSuite,
  inputs: {
    success: orderInput('completed'),
    'out-of-stock': orderInput('compensated', { sku: 'kettle' }),
    declined: orderInput('compensated', { card: DECLINED_CARD }),
    undeliverable: orderInput('compensated', { address: UNDELIVERABLE_ADDRESS }),
  },
});
