import { defineSuite } from '../../chaos/index.js';
import { raceSuite } from './races/race-suite.js';

// The workflow has a retry policy, and the charge's key holds the run id.
export default defineSuite({
  ...raceSuite('bookingKeyedByRun', 'charge', 'book'),
  start: { retry: { maximumAttempts: 2 } },
});
