// The code of `interact`: the signals and updates that a workflow and its children seem to wait for.
import { Client, Connection } from '@temporalio/client';
import { TRIAL_IDS } from '../../core/plan.js';
import type { TemporalServer } from '../../servers/temporal.js';
import { codeOf, quoted } from '../code-text.js';
import { REFUSALS } from '../workflows.js';
import type { DeclaredWorkflow } from './language.js';
import type { Samples } from './sample-value.js';

/** A statement for each. `handle` is the variable that has the workflow. */
export function messageLines(
  { messages, code }: DeclaredWorkflow,
  samples: Samples,
  handle = 'workflow',
): string[] {
  const lines = messages.flatMap(({ kind, name, parameters }) => {
    const args = parameters.map((field) => codeOf(samples.of(field, code)));
    const rest = kind === 'signal' ? args : [`{ args: [${args.join(', ')}] }`];
    return REFUSALS.test(name) ? [] : `await ${handle}.${kind}(${[quoted(name), ...rest].join(', ')});`;
  });
  return [...new Set(lines)];
}

/** The children of the trials so far, by their ids with `${trial}` in them, each with its type. */
export async function childrenOn({ address, namespace }: TemporalServer): Promise<Map<string, string>> {
  const client = new Client({ connection: await Connection.connect({ address }), namespace });
  const children = new Map<string, string>();
  for await (const { workflowId, type, parentExecution } of client.workflow.list()) {
    const id = workflowId.replace(/[`\\$]/g, '\\$&').replace(TRIAL_IDS, '$${trial}');
    if (parentExecution && id.includes('${trial}')) children.set(id, type);
  }
  return children;
}

/** The statements that wait for a child to start, and then send it its messages. */
export function childLines(id: string, child: DeclaredWorkflow, samples: Samples, handle: string): string[] {
  const lines = messageLines(child, samples, handle);
  const waits = [
    `const ${handle} = workflow.client.getHandle(\`${id}\`);`,
    `await until(() => ${handle}.describe());`,
  ];
  return lines.length > 0 ? [...waits, ...lines] : [];
}
