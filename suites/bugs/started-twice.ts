import { defineSuite } from '../../chaos/index.js';
import { raceSuite } from './races/race-suite.js';

// The caller resends its start under the default id reuse policy, and the charge's key holds the run id.
export default defineSuite({
  ...raceSuite('bookingKeyedByRun', 'charge', 'book'),
  faults: { 'start-duplicate': true },
});
