import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// An error has the reply's body in its message, and the model is told that message.
export default defineSuite(
  plainAgent({ describe: (status, body) => `The service answered ${status}: ${body}` }),
);
