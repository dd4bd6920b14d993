export * from './message-workflows.js';
export * from './step-workflows.js';
