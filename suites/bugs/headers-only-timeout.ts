import { defineSuite } from '../../chaos/index.js';
import { DEADLINE_MS } from './agents/plain-activities.js';
import { plainAgent } from './agents/plain-agent.js';

// The timer is cleared when fetch resolves, which is when the headers have come.
export default defineSuite(
  plainAgent({
    fetch(url, init) {
      const deadline = new AbortController();
      const timer = setTimeout(() => deadline.abort(), DEADLINE_MS);
      return fetch(url, { ...init, signal: deadline.signal }).finally(() => clearTimeout(timer));
    },
  }),
);
