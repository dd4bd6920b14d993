export { runSuite } from './cli/api.js';
export type { SearchOptions } from './cli/api.js';
export type { Experiment } from './core/experiment.js';
export type { Effect, Events } from './core/ledger.js';
export { startScriptedModel } from './protocols/model/scripted-model.js';
export type { Script } from './protocols/model/scripted-model.js';
export type { Report } from './core/report.js';
export { defineSuite } from './suite/suite.js';
export type { EventContext, Input, Outcome, Servers, Suite } from './suite/suite.js';
