import { defineSuite } from '../../chaos/index.js';
import { raceSuite } from './races/race-suite.js';

// Promise.all rejects, and the compensations run while the other branch has yet to send its request.
export default defineSuite({
  ...raceSuite('tripLeavingBranch', 'book', 'charge'),
  // The booking service keeps no tombstones, which would mask the mistake.
  faults: { 'late-effect': false },
});
