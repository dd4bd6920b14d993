import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// The rating is passed on as it came.
export default defineSuite(plainAgent({ readRating: (reply) => reply }));
