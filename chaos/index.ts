export { defineSuite } from './suite/suite.js';
export type { Ending, Input, Outcome, Servers, Suite, World } from './suite/suite.js';
export type { Effect, Events } from './journal.js';
