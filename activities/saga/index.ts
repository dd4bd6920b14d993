export { startReconciler } from './reconciler.js';
export type { ReconcilerOptions } from './reconciler.js';
export { refusal } from './refusal.js';
export { sagaActivities } from './saga-activities.js';
