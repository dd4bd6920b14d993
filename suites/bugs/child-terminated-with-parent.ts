import { defineSuite } from '../../chaos/index.js';
import { raceSuite } from './races/race-suite.js';

// The parent turns back without its child, which is then terminated with a step done.
export default defineSuite(raceSuite('saleLeavingChild', 'charge', 'reserve', 'book'));
