import { defineSuite } from '../../chaos/index.js';
import { plainAgent } from './agents/plain-agent.js';

// A 429 is retried on the activity's usual schedule.
export default defineSuite(plainAgent({ coolDownMs: () => undefined }));
