// A downloaded history shows a real input, the messages that came, and what each activity returned.
import { readFileSync, statSync } from 'node:fs';
import { explain, UsageError } from '../core/errors.js';
import type { History, HistoryEvent } from '../core/history.js';
import { SKIP_SIGNAL } from '../core/trial-memo.js';
import { HistoryDecoder } from '../run/incident/history-decoder.js';
import { startOf, wentWrong } from '../run/incident/read-incident.js';
import { readHistory } from '../store/read-history.js';
import { filesIn } from './repository-files.js';
import { messageCode, type FoundWorkflow } from './workflows.js';

/** Temporal's own limit on a history, with room for its JSON. */
const MOST_BYTES = 100_000_000;
/** An entity's history can hold thousands. */
const MOST_MESSAGES = 5;

export interface Sample {
  file: string;
  workflow: string;
  args: unknown[];
  messages: string[];
  /** Each activity's first. */
  results: Record<string, unknown>;
}

async function sampleOf(file: string, history: History): Promise<Sample> {
  const decoder = new HistoryDecoder();
  const events = history.events!;
  const { workflowType, input } = startOf(history);

  async function messageIn(event: HistoryEvent): Promise<string[]> {
    const signal = event.workflowExecutionSignaledEventAttributes;
    const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input;
    if (update)
      return [messageCode('executeUpdate', update.name!, await decoder.data(update.args?.payloads))];
    // A child's signal is sent again by the child.
    if (!signal || signal.signalName === SKIP_SIGNAL || signal.externalWorkflowExecution) return [];
    return [messageCode('signal', signal.signalName!, await decoder.data(signal.input?.payloads))];
  }

  const names = new Map(
    events.map((event) => [
      String(event.eventId),
      event.activityTaskScheduledEventAttributes?.activityType?.name,
    ]),
  );
  const results = new Map<string, unknown>();
  for (const { activityTaskCompletedEventAttributes: done } of events) {
    const name = done && names.get(String(done.scheduledEventId));
    if (name && !results.has(name)) results.set(name, (await decoder.data(done.result?.payloads))[0] ?? null);
  }
  return {
    ...{ file, workflow: workflowType!.name!, args: await decoder.data(input?.payloads) },
    messages: (await Promise.all(events.map(messageIn))).flat().slice(0, MOST_MESSAGES),
    results: Object.fromEntries(results),
  };
}

export async function namedSample(file: string): Promise<Sample> {
  return sampleOf(file, readHistory(file)).catch((cause: unknown) => {
    throw new UsageError(
      `--history: the payloads in ${file} cannot be read. Export it from Temporal UI with its payloads decoded`,
      { cause },
    );
  });
}

/** Those of the histories in the project, such as its replay tests have. One that went wrong shows no good input. */
export async function projectSamples(say: (text: string) => void): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (const file of filesIn('.', '**/*.json')) {
    if (statSync(file).size > MOST_BYTES) continue;
    if (!readFileSync(file).includes('"workflowExecutionStartedEventAttributes"')) continue;
    try {
      const history = readHistory(file);
      if (!wentWrong(history)) samples.push(await sampleOf(file, history));
    } catch (error) {
      say(`Left ${file} aside: ${explain(error)}`);
    }
  }
  return samples;
}

/** The workflow with the input and the messages of its first sample, if it has one. */
export function withSample(workflow: FoundWorkflow, samples: Sample[]): FoundWorkflow {
  const sample = samples.find((each) => each.workflow === workflow.name);
  if (!sample) return workflow;
  const { file, args, messages, results } = sample;
  return {
    ...{ ...workflow, sampleFrom: file, otherInputs: [], messages, results },
    args: args.map((value, index) => [workflow.args[index]?.[0] ?? 'input', value]),
  };
}
