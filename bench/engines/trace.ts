// The workflow's side of a trace. It goes to a sink, which also hears from runs that never return a result.
import { proxySinks, workflowInfo, type Sinks } from '@temporalio/workflow';

export interface TraceSinks extends Sinks {
  trace: { line(section: string, index: number, text: string): void };
}

const sinks = proxySinks<TraceSinks>();

// Each workflow evaluates this module anew, so this state is its own.
const lengths = new Map<string, number>();
let run = 0;

export function beginRun(number: number): void {
  run = number;
}

/** Lines are numbered, so that a workflow task that runs again overwrites its own. */
export function note(branch: string, text: string): void {
  const { workflowId, attempt } = workflowInfo();
  const index = lengths.get(branch) ?? 0;
  lengths.set(branch, index + 1);
  sinks.trace.line(`${workflowId} run ${run} attempt ${attempt}: ${branch}`, index, text);
}
