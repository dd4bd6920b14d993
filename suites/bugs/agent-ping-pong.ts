import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// The summary is corrected for as long as the reviewer rejects it.
export default defineSuite({ ...plainAgent(), workflow: 'qualifyUntilApproved' });
