import { defineSuite } from '../../chaos/index.js';
import { raceSuite, topUps } from './races/race-suite.js';

// The signals that are still waiting are not handed to the next run.
export default defineSuite({
  ...raceSuite('cycleDroppingQueue', 'reserve', 'credit', 'charge'),
  ...topUps('first'),
});
