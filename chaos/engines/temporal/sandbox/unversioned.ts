// The harness's workers belong to no deployment, and Temporal refuses each task of a workflow that asks them for a
// versioning behaviour, such as PINNED. The SDK offers no interceptor for that, so its own state is changed.
import type { WorkflowInterceptors } from '@temporalio/workflow';

export function interceptors(): WorkflowInterceptors {
  const { __TEMPORAL_ACTIVATOR__: activator } = globalThis as { __TEMPORAL_ACTIVATOR__?: object };
  Object.defineProperty(activator, 'versioningBehavior', { get() {}, set() {} });
  return {
    outbound: [
      {
        startChildWorkflowExecution: (input, next) =>
          next({ ...input, options: { ...input.options, versioningOverride: undefined } }),
      },
    ],
  };
}
