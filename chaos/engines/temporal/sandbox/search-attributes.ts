// Tells the worker of each search attribute that a workflow sets, so that the server knows it before the command comes.
import type { Payload } from '@temporalio/common';
import { proxySinks, workflowInfo, type WorkflowInterceptors } from '@temporalio/workflow';
import { TRIAL_KEY } from '../../../core/trial-memo.js';

function typeOf({ metadata, data }: Payload): string {
  const decode = (bytes?: Uint8Array | null): string => String.fromCharCode(...(bytes ?? []).slice(0, 4096));
  const [type, json] = [decode(metadata?.type), decode(data)];
  if (!json.startsWith('[') || type === 'KeywordList') return type;
  // The untyped API sends a list whatever the type, so only the value can tell.
  if (/^\[-?\d/.test(json)) return 'Double';
  if (/^\[(true|false)/.test(json)) return 'Bool';
  return json.includes('","') ? 'KeywordList' : 'Keyword';
}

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
            harness.searchAttributes(
              Object.fromEntries(fields.map(([name, value]) => [name, typeOf(value)])),
            );
          return next(input);
        },
      },
    ],
  };
}
