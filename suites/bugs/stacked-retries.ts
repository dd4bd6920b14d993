import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// The model's client keeps its default of two retries, under Temporal's own.
export default defineSuite(plainAgent({ maxRetries: 2 }));
