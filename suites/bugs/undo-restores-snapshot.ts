import { defineSuite } from '../../chaos/index.js';
import { raceSuite, sharedStock } from './races/race-suite.js';

// The undo writes back the stock level that its step read.
export default defineSuite({
  ...raceSuite('purchaseRestoringStock', 'reserve', 'charge'),
  ...sharedStock(5),
});
