import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// The key is the id of the model's call, which is new each time that it asks.
export default defineSuite(plainAgent({ key: (_, call) => call.id }));
