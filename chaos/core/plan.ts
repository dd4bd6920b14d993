import { z } from 'zod';

const ordinal = z.int().positive();

const pointSchema = z.strictObject({
  /**
   * Set for a point on the event path, at a message to the workflow, or during a timer. `activity` is then the event's
   * type or the message's name, and `attempt` counts its deliveries.
   */
  event: z.enum(['publish', 'deliver', 'signal', 'update', 'start', 'timer']).optional(),
  activity: z.string(),
  /** Which scheduling of that activity in the trial. */
  occurrence: ordinal,
  attempt: ordinal,
  /** A call that the attempt makes, such as `POST /charges` or `commit`. */
  call: z.string().optional(),
  /** Which of the attempt's calls of that name. */
  nth: ordinal.optional(),
});

const failureSchema = z.strictObject({
  type: z.string().optional(),
  message: z.string(),
  nonRetryable: z.literal(true).optional(),
  details: z.array(z.unknown()).optional(),
  get cause() {
    return failureSchema.optional();
  },
});

const faultSchema = z.strictObject({
  kind: z.string(),
  at: pointSchema,
  side: z.enum(['before', 'after', 'request', 'reply']).optional(),
  /** Which form it takes, for a kind that has several. */
  mode: z.string().optional(),
  /** The attempt during which a held message arrives, or before which a second saga pauses. */
  until: pointSchema.optional(),
  /** For `latency`: how much it adds, if not the search's usual amount. */
  ms: ordinal.optional(),
  /** It hits the later attempts too, for longer than a step's retries. */
  outage: z.literal(true).optional(),
  /** It hits this many attempts in a row. */
  times: ordinal.optional(),
  /** For `fail` and `refuse`: the error that a history recorded, in place of the harness's own. */
  failure: failureSchema.optional(),
  /** For a fault of a service: what it needs to know of the call from the trial that showed its point. */
  sample: z.string().optional(),
  /** It lands in the second of two sagas. */
  second: z.literal(true).optional(),
});

/** As the payload converter reads it. Its data is in `text` if it is UTF-8. */
const payloadSchema = z.strictObject({
  metadata: z.record(z.string(), z.string()),
  text: z.string().optional(),
  base64: z.base64().optional(),
});

const recordedSchema = z.strictObject({
  /** The suite's input that sets up the trial's data, and shows where the trial's identity belongs. */
  like: z.string(),
  workflowId: z.string().optional(),
  /** Absent if that input stands in for the history's. */
  args: z.array(payloadSchema).optional(),
});

export const planSchema = z.strictObject({
  input: z.string(),
  faults: z.array(faultSchema),
  /** Set in a plan that was made from a history. `input` then names that history, and is none of the suite's. */
  recorded: recordedSchema.optional(),
});

export type Point = z.infer<typeof pointSchema>;
export type Fault = z.infer<typeof faultSchema>;
export type RecordedFailure = z.infer<typeof failureSchema>;
export type RecordedPayload = z.infer<typeof payloadSchema>;
export type RecordedInput = z.infer<typeof recordedSchema>;
export type Plan = z.infer<typeof planSchema>;

/** A mode of `fail`: the attempt gives no answer, and Temporal times it out. */
export const TIME_OUT = 'timeout';
/** A mode of a fault on the workflow: it lands once the attempt's result has arrived. */
export const WAITING = 'waiting';

/** The kind of fault with which a saga starts on earlier code. */
export const DEPLOY = 'deploy';

export const hasDeploy = ({ faults }: Plan): boolean => faults.some(({ kind }) => kind === DEPLOY);

export const withoutDeploy = (plan: Plan): Plan => ({
  ...plan,
  faults: plan.faults.filter(({ kind }) => kind !== DEPLOY),
});

/** The name under which an attempt's heartbeats are points, as its calls are. */
export const HEARTBEAT = 'heartbeat';

/** The time in which the workflow waits for its nth timer. */
export const timerPoint = (occurrence: number): Point => ({
  event: 'timer',
  activity: 'wait',
  occurrence,
  attempt: 1,
});

export function onEventPath({ event }: Pick<Point, 'event'>): boolean {
  return event === 'publish' || event === 'deliver';
}

export function isMessage(point: Pick<Point, 'event'>): boolean {
  return point.event !== undefined && !onEventPath(point);
}

export function slug(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_]+/gu, '-')
    .replace(/^-|-$/g, '');
}

function suffix(mark: string, ordinal = 1): string {
  return ordinal === 1 ? '' : `${mark}${ordinal}`;
}

export function attemptId({ event, activity, occurrence, attempt }: Point): string {
  const prefix = `${onEventPath({ event }) ? 'event:' : ''}${event ? `${event}:` : ''}`;
  return `${prefix}${encodeURIComponent(activity)}${suffix(',', occurrence)}${suffix('@', attempt)}`;
}

export function pointId(point: Point): string {
  return attemptId(point) + (point.call === undefined ? '' : `:${slug(point.call)}${suffix(',', point.nth)}`);
}

export function faultId({ kind, at, side, mode, until, ms, times, outage, second }: Fault): string {
  const form = [kind, side, mode && encodeURIComponent(mode), until && `until-${attemptId(until)}`];
  return `${second ? 'second:' : ''}${pointId(at)}:${[...form, ms && `${ms}ms`, times && `${times}x`, outage && 'outage'].filter(Boolean).join('.')}`;
}

/** Stable across runs, and made of characters that a shell leaves alone. */
export function trialId(suite: string, { input, faults }: Plan): string {
  return `${suite}/${encodeURIComponent(input)}/${faults.map(faultId).join('+') || 'clean'}`;
}

/** The suite's input that a plan runs, or that its recorded one is modelled on. */
export function suiteInput({ input, recorded }: Plan): string {
  return recorded?.like ?? input;
}

export function sameOccurrence(a: Point, b: Point): boolean {
  return a.event === b.event && a.activity === b.activity && a.occurrence === b.occurrence;
}

export function sameAttempt(a: Point, b: Point): boolean {
  return sameOccurrence(a, b) && a.attempt === b.attempt;
}

/** An activity or a message, for people: `pay #2`, `signal paid`. */
export function describePoint(at: Point): string {
  if (at.event === 'timer') return `timer${suffix(' #', at.occurrence)}`;
  return `${isMessage(at) ? `${at.event} ` : ''}${at.activity}${suffix(' #', at.occurrence)}`;
}

/** Where a fault lands, for people: `pay > POST /charges, reply (attempt 1)`. */
export function describePlace({ at, side, mode, times, outage }: Fault): string {
  const activity = describePoint(at);
  if (isMessage(at)) return activity + (mode ? `, ${mode}` : '');
  const counted = times ? `attempts ${at.attempt} to ${at.attempt + times - 1}` : `attempt ${at.attempt}`;
  const attempt = outage ? `from attempt ${at.attempt} on` : counted;
  if (at.event) {
    const form = side ?? mode;
    return `${at.event === 'publish' ? 'publish' : 'delivery'} of ${activity}${form ? `, ${form}` : ''} (${attempt})`;
  }
  if (at.call === undefined) return `${side} ${activity} (${attempt})`;
  return `${activity} > ${at.call}${suffix(' #', at.nth)}${(side ?? mode) ? `, ${side ?? mode}` : ''} (${attempt})`;
}

function describeForm({ at, mode, until, failure }: Fault): string {
  if (failure)
    return `, with ${failure.type ?? 'the error'} ${JSON.stringify(failure.message.slice(0, 120))}`;
  const end = until ? `, until ${describePoint(until)}` : '';
  if (at.call ?? at.event ?? !mode) return end;
  return `, ${mode === TIME_OUT ? 'as a time-out' : mode === WAITING ? 'once the workflow waits' : mode}${end}`;
}

export function describePlan({ faults }: Plan): string[] {
  if (faults.length === 0) return ['no fault'];
  return faults.map(
    (fault) =>
      `${fault.kind}${(fault.at.call ?? fault.at.event) ? ' at' : ''} ${describePlace(fault)}${describeForm(fault)}${fault.second ? ', in the second saga' : ''}`,
  );
}

/** The same for plans with the same faults, in whichever order. */
export function planKey({ input, faults }: Plan): string {
  return [input, ...faults.map(faultId).sort()].join(' ');
}

/** The plan of the saga that runs beside this plan's, if one does. */
export function secondPlan({ faults }: Plan): Plan | undefined {
  const input = faults.find(({ kind }) => kind === 'second-saga')?.mode;
  const own = faults.flatMap(({ second, ...fault }) => (second ? fault : []));
  return input === undefined ? undefined : { input, faults: own };
}

/** Every plan that lacks exactly one of the faults. */
export function withoutOne(plan: Plan): Plan[] {
  return plan.faults.map((fault: Fault) => ({
    ...plan,
    faults: plan.faults.filter((other) => other !== fault),
  }));
}

/** A caller that meets one fault this often has no bound of its own. */
export const MOST_INJECTIONS = 60;

/** Finds trials' identities in a text. */
export const TRIAL_IDS = /t[0-9a-f]{12}/g;
