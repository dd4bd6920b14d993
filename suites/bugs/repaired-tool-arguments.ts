import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// Arguments that are cut short are closed, and then used.
export default defineSuite(
  plainAgent({ parseArguments: (text) => JSON.parse(text.endsWith('}') ? text : `${text}"}`) as unknown }),
);
