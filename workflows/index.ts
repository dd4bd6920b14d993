export { saga } from './saga/saga.js';
export type { Saga, SagaOptions, StepOptions } from './saga/saga.js';
export type { StepContext } from './saga/keys.js';
export { resolveSaga, sagaStatus } from './saga/operator.js';
export type { LeftStep, SagaFailure, SagaResult } from './saga/result.js';
export { reconcileSaga } from './saga/reconcile-saga.js';
