// Bundled only for a worker that injects no faults, as under `ui --live`. A run that is reset keeps its trial's memo.
import type { WorkflowInterceptors } from '@temporalio/workflow';
import { dropFaultLabels } from './trial-context.js';

export function interceptors(): WorkflowInterceptors {
  dropFaultLabels();
  return {};
}
