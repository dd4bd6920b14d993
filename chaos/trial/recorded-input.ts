// Fits a history's input to a trial. The suite finds a trial's effects by its identity, which that input lacks.
import { isDeepStrictEqual } from 'node:util';
import type { Payload } from '@temporalio/common';
import type { Baseline } from '../core/baseline.js';
import { entriesOf, type Journal } from '../core/journal.js';
import type { Plan, RecordedPayload } from '../core/plan.js';
import type { RunningSuite } from '../suite/running-suite.js';
import { newTrialId } from './trial-id.js';

/** A shorter id, such as `7`, turns up in other values by chance. */
const SHORTEST_ID = 4;
const MASKED = /\*{3}/;
const STAND_IN = /\b(127\.0\.0\.1|localhost):\d+/;

/** The suite's input, as made for two different trials. */
export interface Model {
  own: unknown[];
  other: unknown[];
}

/** Dates, maps and bytes are single values. */
function hasFields(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || Object.prototype.toString.call(value) === '[object Object]';
}

const fieldOf = (value: unknown, key: string): unknown =>
  hasFields(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/**
 * The recorded arguments, with the suite's own value wherever that differs from trial to trial, points at a
 * stand-in, or replaces a masked secret. An id that is replaced in one place is replaced in all.
 */
export function fitArgs(args: unknown[], model: Model, trial: string, workflowId?: string): unknown[] {
  const renamed = new Map<string, string>();

  function merge(value: unknown, own: unknown, other: unknown): unknown {
    if (hasFields(value)) {
      // The items of a list that is longer than the suite's keep their ids, which have to stay distinct.
      const fields = Object.entries(value).map(
        ([key, field]) => [key, merge(field, fieldOf(own, key), fieldOf(other, key))] as const,
      );
      return rebuilt(value, fields);
    }
    if (own === undefined || value === undefined || value === null || hasFields(own)) return value;
    if (typeof own === 'string' && (STAND_IN.test(own) || (typeof value === 'string' && MASKED.test(value))))
      return new Fitted(own);
    if (isDeepStrictEqual(own, other)) return value;
    if (typeof value === 'string' && typeof own === 'string' && !renamed.has(value)) renamed.set(value, own);
    return new Fitted(own);
  }
  const merged = merge(args, model.own, model.other);

  if (workflowId && !renamed.has(workflowId)) renamed.set(workflowId, trial);
  const ids = [...renamed.keys()]
    .filter((id) => id.length >= SHORTEST_ID)
    .sort((a, b) => b.length - a.length);
  const escaped = ids.map((id) => id.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const anyId = new RegExp(`(?<![a-zA-Z\\d])(${escaped.join('|') || '(?!)'})(?![a-zA-Z\\d])`, 'g');

  function rename(value: unknown): unknown {
    if (value instanceof Fitted) return value.value;
    if (typeof value === 'string') return value.replace(anyId, (id) => renamed.get(id)!);
    if (!hasFields(value)) return value;
    return rebuilt(
      value,
      Object.entries(value).map(([key, field]) => [key, rename(field)]),
    );
  }
  return rename(merged) as unknown[];
}

/** A value that is already the trial's own. */
class Fitted {
  constructor(readonly value: unknown) {}
}

/** Of the same class, which a payload converter may go by. */
function rebuilt(like: object, fields: (readonly [string, unknown])[]): unknown {
  if (Array.isArray(like)) return fields.map(([, field]) => field);
  return Object.setPrototypeOf(Object.fromEntries(fields), Object.getPrototypeOf(like) as object | null);
}

function payloadOf({ metadata, text, base64 = '' }: RecordedPayload): Payload {
  return {
    metadata: Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, Buffer.from(value)])),
    data: text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text),
  };
}

/** The workflow's arguments. The suite's own input is made in any case, since that may set up the trial's data. */
export async function argsOf(
  suite: RunningSuite,
  { input, recorded }: Plan,
  trial: string,
  shared?: string,
): Promise<unknown[]> {
  const own = await suite.args(recorded?.like ?? input, trial, shared);
  if (!recorded?.args) return own;
  const other = await suite.args(recorded.like, newTrialId());
  const { payloadConverter } = suite.world.client.options.loadedDataConverter;
  try {
    const args = recorded.args.map((payload) => payloadConverter.fromPayload(payloadOf(payload)));
    return fitArgs(args, { own, other }, trial, recorded.workflowId);
  } catch (cause) {
    throw suite.error(`its payload converter cannot read the input of ${input}`, cause);
  }
}

/** Why a trial on a history's input cannot be judged: the suite does not see what it sees on its own input. */
export function unreadEffects(journal: Journal, own?: Baseline): string | undefined {
  const { effects, events, outcome } = journal;
  const unread = entriesOf(journal, 'attempt-ran').find(
    ({ at: { activity }, result }) =>
      result === 'ok' &&
      own?.done.includes(activity) &&
      !own.things?.[activity] &&
      !effects?.some(({ step }) => step === activity),
  );
  const remedy =
    "The history's input may hold an id that the suite's input lacks. Add that field to the suite's input, " +
    "made from the trial's identity, or make the plan with --input";
  // What the harness observes does not go by identity.
  if (unread && effects)
    return `${unread.at.activity} succeeded, but the suite's effects have no row for it. ${remedy}`;
  const noEvents = own?.committed?.length && events?.every(({ committed }) => committed.length === 0);
  return noEvents && outcome === 'completed'
    ? `the saga completed, but the suite's events has none of its events. ${remedy}`
    : undefined;
}
