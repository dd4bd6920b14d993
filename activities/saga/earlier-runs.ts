// What a reset run can learn of the runs that it replaces.
import { Context } from '@temporalio/activity';
import type { Opened } from '../../workflows/saga/record.js';
import { historyOf, ownRun } from './history.js';

interface RunSummary {
  activities: number;
  /** The runs that it was reset from. */
  bases: string[];
}

async function summarize(runId: string): Promise<RunSummary> {
  const events = await historyOf({ ...ownRun(), runId });
  return {
    activities: events.filter((event) => event.activityTaskScheduledEventAttributes).length,
    bases: events.flatMap((event) => event.workflowTaskFailedEventAttributes?.baseRunId || []),
  };
}

/**
 * Whether a run that this one was reset from scheduled more activities than this one has so far. A saga with no row
 * may then have lost it. Otherwise no run got as far as the saga's first step.
 */
export async function earlierRunWentFurther(): Promise<boolean> {
  const own = await summarize(ownRun().runId);
  const earlier = new Set(own.bases);
  for (const runId of earlier) {
    const { activities, bases } = await summarize(runId);
    if (activities > own.activities) return true;
    for (const base of bases) earlier.add(base);
  }
  return false;
}

/**
 * The answers to approvals that a reset has brought along as updates. Temporal delivers them at once, and the SDK
 * rejects them if no saga has begun yet, but they stay in the history.
 */
export async function reappliedAnswers(): Promise<Opened['answers']> {
  const { client, info } = Context.current();
  const { payloadConverter, payloadCodecs } = client.options.loadedDataConverter;
  const run = ownRun();
  const context = {
    type: 'workflow',
    namespace: info.workflowNamespace!,
    workflowId: run.workflowId,
  } as const;
  const answers: Opened['answers'] = [];
  for (const event of await historyOf(run)) {
    const { meta, input } = event.workflowExecutionUpdateAdmittedEventAttributes?.request ?? {};
    let payloads = input?.args?.payloads;
    if (input?.name !== 'sagaApproval' || !payloads?.length) continue;
    for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
    answers.push({ updateId: meta!.updateId!, answer: payloadConverter.fromPayload(payloads[0]!, context) });
  }
  return answers;
}
