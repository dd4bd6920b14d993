import { defineSuite } from '../../chaos/index.js';
import { raceSuite, sharedStock } from './races/race-suite.js';

// The stock is checked in one activity, and taken in the next.
export default defineSuite({
  ...raceSuite('takingAfterCheck', 'reserve'),
  reads: ['checkStock'],
  ...sharedStock(1),
});
