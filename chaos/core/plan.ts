import { z } from 'zod';

const ordinal = z.int().positive();

const pointSchema = z.strictObject({
  /** Set for a point on the event path. `activity` is then the event's type, and `attempt` counts its deliveries. */
  event: z.enum(['publish', 'deliver']).optional(),
  activity: z.string(),
  /** Which scheduling of that activity in the trial. */
  occurrence: ordinal,
  attempt: ordinal,
  /** A call that the attempt makes, such as `POST /charges` or `commit`. */
  call: z.string().optional(),
  /** Which of the attempt's calls of that name. */
  nth: ordinal.optional(),
});

const faultSchema = z.strictObject({
  kind: z.string(),
  at: pointSchema,
  side: z.enum(['before', 'after', 'request', 'reply']).optional(),
  /** Which form it takes, for a kind that has several. */
  mode: z.string().optional(),
  /** For `latency`: how much it adds, if not the search's usual amount. */
  ms: ordinal.optional(),
  /** It hits the later attempts too, for longer than a step's retries. */
  outage: z.literal(true).optional(),
});

export const planSchema = z.strictObject({ input: z.string(), faults: z.array(faultSchema) });

export type Point = z.infer<typeof pointSchema>;
export type Fault = z.infer<typeof faultSchema>;
export type Plan = z.infer<typeof planSchema>;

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
  return `${event ? `event:${event}:` : ''}${encodeURIComponent(activity)}${suffix(',', occurrence)}${suffix('@', attempt)}`;
}

export function pointId(point: Point): string {
  return attemptId(point) + (point.call === undefined ? '' : `:${slug(point.call)}${suffix(',', point.nth)}`);
}

export function faultId({ kind, at, side, mode, ms, outage }: Fault): string {
  return `${pointId(at)}:${[kind, side, mode, ms && `${ms}ms`, outage && 'outage'].filter(Boolean).join('.')}`;
}

/** Stable across runs, and made of characters that a shell leaves alone. */
export function trialId(suite: string, { input, faults }: Plan): string {
  return `${suite}/${encodeURIComponent(input)}/${faults.map(faultId).join('+') || 'clean'}`;
}

export function sameOccurrence(a: Point, b: Point): boolean {
  return a.event === b.event && a.activity === b.activity && a.occurrence === b.occurrence;
}

export function sameAttempt(a: Point, b: Point): boolean {
  return sameOccurrence(a, b) && a.attempt === b.attempt;
}

/** Where a fault lands, for people: `pay > POST /charges, reply (attempt 1)`. */
export function describePlace({ at, side, mode, outage }: Fault): string {
  const activity = at.activity + suffix(' #', at.occurrence);
  const attempt = outage ? `from attempt ${at.attempt} on` : `attempt ${at.attempt}`;
  if (at.event) {
    const form = side ?? mode;
    return `${at.event === 'publish' ? 'publish' : 'delivery'} of ${activity}${form ? `, ${form}` : ''} (${attempt})`;
  }
  if (at.call === undefined) return `${side} ${activity} (${attempt})`;
  return `${activity} > ${at.call}${suffix(' #', at.nth)}${(side ?? mode) ? `, ${side ?? mode}` : ''} (${attempt})`;
}

export function describePlan({ faults }: Plan): string[] {
  if (faults.length === 0) return ['no fault'];
  return faults.map(
    (fault) => `${fault.kind}${(fault.at.call ?? fault.at.event) ? ' at' : ''} ${describePlace(fault)}`,
  );
}

/** The same for plans with the same faults, in whichever order. */
export function planKey({ input, faults }: Plan): string {
  return [input, ...faults.map(faultId).sort()].join(' ');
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
