// The faults that make a trial go as a history went.
import { isDeepStrictEqual } from 'node:util';
import type { ProtoFailure } from '@temporalio/common';
import { TIME_OUT, WAITING, type Fault, type Point } from '../../core/plan.js';
import { allUndos, type Steps } from '../../core/steps.js';
import type { HistoryDecoder } from './history-decoder.js';
import type { Incident, Interruption, Scheduling } from './read-incident.js';

export interface IncidentFaults {
  /** A history does not show whether a failed attempt had its effect. In the second list, if there is one, it did. */
  readings: Fault[][];
  /** Where the faults differ from the history, in sentences. */
  notes: string[];
}

type Side = 'before' | 'after';
type Form = Pick<Fault, 'kind' | 'mode' | 'failure'>;

/** An outage cuts a retry policy to eight attempts, and a longer series shows nothing new. */
const MOST_FAILURES = { beforeOutage: 7, otherwise: 20 };
/** Temporal's `TimeoutType`. */
const TIME_OUTS = ['', 'start-to-close', 'schedule-to-start', 'schedule-to-close', 'heartbeat'];

const timeOutOf = (failure?: ProtoFailure | null): string | undefined =>
  failure?.timeoutFailureInfo ? TIME_OUTS[Number(failure.timeoutFailureInfo.timeoutType)] : undefined;

export async function incidentFaults(
  { schedulings, interruptions }: Incident,
  steps: Steps,
  decoder: HistoryDecoder,
): Promise<IncidentFaults> {
  const notes = new Set<string>();

  async function formOf(activity: string, failure?: ProtoFailure | null): Promise<Form> {
    if (!failure) {
      notes.add(
        `The history does not say why ${activity} was retried, so it gets an error of the harness's own.`,
      );
      return { kind: 'fail' };
    }
    if (!failure.timeoutFailureInfo) return { kind: 'fail', failure: await decoder.failure(failure) };
    if (timeOutOf(failure) !== 'start-to-close')
      notes.add(
        `${activity} met its ${timeOutOf(failure)} time-out. In the trial, it meets its start-to-close time-out.`,
      );
    return { kind: 'fail', mode: TIME_OUT };
  }

  function interrupt({ kind, waiting }: Interruption, at: Point, side: Side): Fault {
    if (!waiting) return { kind, at, side };
    if (kind !== 'execution-timeout') return { kind, at, side: 'after', mode: WAITING };
    notes.add(
      `The workflow timed out while it waited. In the trial, it does so just as ${at.activity} ends.`,
    );
    return { kind, at, side: 'after' };
  }

  async function faultsOf(scheduling: Scheduling, occurrence: number, side: Side): Promise<Fault[]> {
    const { activity, attempts, refused } = scheduling;
    const at = (attempt: number): Point => ({ activity, occurrence, attempt });
    const earlierFailure = scheduling.earlierFailure ?? scheduling.failure?.cause;
    // The total time ran out between retries, and a trial counts that time in attempts.
    const wornOut = timeOutOf(scheduling.failure) === 'schedule-to-close' && earlierFailure;
    const failure = wornOut || scheduling.failure;

    const last = failure ? await formOf(activity, failure) : undefined;
    const refusal = last?.failure && (refused || last.failure.nonRetryable);
    const outage = (last && !last.failure?.nonRetryable) || undefined;
    const times = Math.min(attempts - 1, MOST_FAILURES[outage ? 'beforeOutage' : 'otherwise']);
    const earlier =
      times > 0 && (await formOf(activity, scheduling.earlierFailure ?? (refusal ? null : failure)));
    const own = interruptions.filter((each) => each.at === scheduling);
    // A compensation that did its work as it failed would hide what it leaves.
    const earlierSide = last && allUndos(steps).includes(activity) ? 'before' : side;
    const edge = refusal || timeOutOf(failure) === 'schedule-to-start' ? 'before' : earlierSide;
    if (last && outage && !refusal && own.length === 0 && (!earlier || isDeepStrictEqual(earlier, last)))
      return [{ ...last, at: at(1), side: edge, outage }];
    if (times < attempts - 1)
      notes.add(`${activity} was retried ${attempts - 1} times. In the trial, it is retried ${times} times.`);
    return [
      ...(earlier
        ? [{ ...earlier, at: at(1), side: earlierSide, times: times > 1 ? times : undefined }]
        : []),
      // At one edge, the fault on the workflow has to come first. An attempt that fails before its code has no other.
      ...own.map((each) => ({ ...interrupt(each, at(times + 1), edge), ...(last && { side: edge }) })),
      ...(last
        ? [{ ...last, kind: refusal ? 'refuse' : 'fail', at: at(times + 1), side: edge, outage }]
        : []),
    ];
  }

  const readings: Fault[][] = [];
  for (const side of ['before', 'after'] as const) {
    const faults: Fault[] = [];
    const counts = new Map<string, number>();
    for (const scheduling of schedulings) {
      const occurrence = (counts.get(scheduling.activity) ?? 0) + 1;
      counts.set(scheduling.activity, occurrence);
      faults.push(...(await faultsOf(scheduling, occurrence, side)));
    }
    if (!isDeepStrictEqual(faults, readings[0])) readings.push(faults);
  }

  if (interruptions.some(({ at }) => !at))
    notes.add('The workflow was stopped before it had scheduled any activity. A plan cannot do that.');
  if (decoder.unread)
    notes.add(
      "The suite's data converter could not read all of a failure's message or details, so those are left out.",
    );
  return { readings, notes: [...notes] };
}
