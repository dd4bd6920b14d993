import { defineSuite } from '../../chaos/index.js';
import { raceSuite, topUps } from './races/race-suite.js';

// Each copy of a top-up credits the account.
export default defineSuite({
  ...raceSuite('walletCreditingCopies', 'credit'),
  ...topUps('first', 'second'),
  faults: { 'message-duplicate': true },
});
