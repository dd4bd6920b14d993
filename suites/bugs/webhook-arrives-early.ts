import { defineSuite } from '../../chaos/index.js';
import { raceSuite } from './races/race-suite.js';

// The payment's signal is dropped if the step that asked for the payment has not returned yet.
export default defineSuite(raceSuite('checkoutDroppingEarlyWebhook', 'requestPayment', 'book'));
