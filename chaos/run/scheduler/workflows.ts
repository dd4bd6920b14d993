// The harness's own workflow bundle.
export { openRun, sharedBatch } from '../distributed/workflows.js';
export { trialBatch } from './batch-workflow.js';
