// Tells the worker of each search attribute that a workflow sets, so that the server knows it before the command comes.
import type { Payload } from '@temporalio/common';
import { proxySinks, workflowInfo, type WorkflowInterceptors } from '@temporalio/workflow';
import { attributeTypes } from '../../../core/attribute-types.js';
import { TRIAL_KEY } from '../../../core/trial-memo.js';

export function interceptors(): WorkflowInterceptors {
  const { [TRIAL_KEY]: harness } = proxySinks<{
    [TRIAL_KEY]: { searchAttributes(types: Record<string, string>): void };
  }>();
  return {
    internals: [
      {
        concludeActivation(input, next) {
          const fields = input.commands.flatMap((command) => {
            const {
              upsertWorkflowSearchAttributes,
              startChildWorkflowExecution,
              continueAsNewWorkflowExecution,
            } = command;
            const setter =
              upsertWorkflowSearchAttributes ?? startChildWorkflowExecution ?? continueAsNewWorkflowExecution;
            // Newer SDKs wrap them.
            const given = setter?.searchAttributes;
            return Object.entries((given?.indexedFields ?? given ?? {}) as Record<string, Payload>);
          });
          if (fields.length > 0 && !workflowInfo().unsafe.isReplaying)
            harness.searchAttributes(attributeTypes(fields));
          return next(input);
        },
      },
    ],
  };
}
