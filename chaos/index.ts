export { runSuite } from './api.js';
export type { SearchOptions } from './api.js';
export type { Experiment } from './experiment/experiment.js';
export type { Effect, Events } from './journal.js';
export { startScriptedModel } from './model/scripted-model.js';
export type { Script } from './model/scripted-model.js';
export type { Report } from './reports/report.js';
export { defineSuite } from './suite/suite.js';
export type { EventContext, Input, Outcome, Servers, Suite } from './suite/suite.js';
