import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import { isRecord } from '../core/garbage.js';
import type { History } from '../core/history.js';
import { historyFromJSON } from './history-json.js';
import { readJson } from './json-file.js';

const NOT_A_HISTORY = 'Expected a Temporal history: { "events": [...] }, or an array of events';

const events = z
  .array(
    z.looseObject({ eventId: z.coerce.number(NOT_A_HISTORY), eventType: z.string(NOT_A_HISTORY) }),
    NOT_A_HISTORY,
  )
  .min(1, 'It has no events');

const historySchema = z.preprocess(
  (given) => (Array.isArray(given) ? { events: given } : given),
  z.object({ events }, NOT_A_HISTORY),
);

/** Temporal UI's "human readable" export has a payload's metadata as text, and its data as JSON. */
function withPayloadsEncoded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withPayloadsEncoded);
  if (!isRecord(value)) return value;
  const { metadata, data } = value;
  const mapped = (fields: object, change: (field: unknown) => unknown): object =>
    Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, change(field)]));
  if (!isRecord(metadata) || !/^(json|binary)\//.test(String(metadata.encoding)))
    return mapped(value, withPayloadsEncoded);
  const base64 = (text: unknown): string => Buffer.from(String(text)).toString('base64');
  const isJson = String(metadata.encoding).startsWith('json/');
  const encoded = isJson ? base64(JSON.stringify(data ?? null)) : data;
  // A result of nothing has no data, and the SDK refuses a field that is there with no value.
  return { metadata: mapped(metadata, base64), ...(encoded ? { data: encoded } : {}) };
}

/** A history as Temporal's UI or command line exports it. */
export function readHistory(file: string): History {
  // The UI can list them newest first.
  const events = readJson(file, historySchema).events.sort((a, b) => a.eventId - b.eventId);
  const gap = events.findIndex(({ eventId }, index) => eventId !== index + 1);
  if (gap >= 0)
    throw new UsageError(
      `${file} is not a whole history: event ${gap + 1} is missing or repeated. Export it again, with all its events.`,
    );
  if (!events[0]!.workflowExecutionStartedEventAttributes)
    throw new UsageError(
      `${file} does not begin with the start of a workflow. Export it again, with all its events.`,
    );
  if (!events.some((event) => event.workflowTaskCompletedEventAttributes))
    throw new UsageError(`${file} has no completed workflow task, so there is nothing to replay.`);
  try {
    return historyFromJSON(withPayloadsEncoded({ events }));
  } catch (cause) {
    throw new UsageError(`${file} is not in Temporal's JSON format. Export it with its payloads encoded`, {
      cause,
    });
  }
}
