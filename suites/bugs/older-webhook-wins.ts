import { defineSuite } from '../../chaos/index.js';
import { serviceSuite } from './services/service-suite.js';

// Each message on the payment overwrites the one before, whichever is newer.
export default defineSuite({
  ...serviceSuite('shippingByLastWebhook', ['charge', 'ship']),
  async interact(workflow) {
    await workflow.signal('payment', { status: 'pending', version: 1 });
    await workflow.signal('payment', { status: 'paid', version: 2 });
  },
});
