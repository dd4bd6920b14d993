// A withheld write gets no reply from its service, so its plan carries one from an earlier trial.
import { randomInt, randomUUID } from 'node:crypto';
import { isRecord } from '../../core/garbage.js';
import { namesSecret } from '../../core/secret-names.js';
import type { Reply } from '../../protocols/http/exchange.js';
import { looksLikeId } from '../../protocols/http/http.js';
import { bytesOf, documentOf, madeId, valuesIn } from './documents.js';
import type { Answered, Asked } from './service-fault.js';

interface Sample {
  status: number;
  type?: string;
  location?: string;
  document: unknown;
  /** The id that the service made. */
  id?: string;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** It also covers the identity of the data that two sagas share, which has the same digits. */
export const withoutIdentity = (text: string, trial: string): string =>
  text.replaceAll(trial.slice(1), '{trial}');
export const withIdentity = (text: string, trial: string): string =>
  text.replaceAll('{trial}', trial.slice(1));

function mapValues(data: unknown, change: (value: unknown, name: string) => unknown, name = ''): unknown {
  if (Array.isArray(data)) return data.map((each) => mapValues(each, change, name));
  if (!isRecord(data)) return change(data, name);
  return Object.fromEntries(Object.entries(data).map(([key, each]) => [key, mapValues(each, change, key)]));
}

/** An id of the same form, which the service is not going to give out. */
function another(id: string): string {
  if (UUID.test(id)) return randomUUID();
  return id.replace(/\d+(?=\D*$)|$/, (digits) => String(randomInt(9e5, 1e6)).padEnd(digits.length, '0'));
}

/** What differs from trial to trial is replaced by where it comes from. */
export function sampleOf(call: Answered, trial: string): string {
  const { reply, origin } = call;
  const places = new Map([...valuesIn(call)].map(([place, value]) => [value, place]));
  const sample: Sample = {
    status: reply.status,
    type: reply.headers['content-type']?.toString(),
    location: reply.headers.location?.toString(),
    id: madeId(call, reply),
    document: mapValues(documentOf(reply), (value, name) => {
      if (typeof value !== 'string') return value;
      if (looksLikeId(value) && places.has(value)) return `{sent ${places.get(value)}}`;
      return namesSecret(name) ? 'hidden' : value;
    }),
  };
  return withoutIdentity(JSON.stringify(sample), trial).replaceAll(origin, '{origin}');
}

/** The sample as a reply to this call, about a thing with a new id. */
export function replyFrom(text: string, call: Asked, trial: string): { reply: Reply; id?: string } {
  const sample = JSON.parse(withIdentity(text, trial).replaceAll('{origin}', call.origin)) as Sample;
  const sent = valuesIn(call);
  const id = sample.id && another(sample.id);
  const renamed = (value: string): string =>
    value.replace(/[^/?&=]+/g, (part) =>
      part.replace('\0#', '') === sample.id ? part.replace(sample.id, id!) : part,
    );
  const document = mapValues(sample.document, (value, name) => {
    // A small number is as likely a quantity.
    if (typeof value === 'number')
      return String(value) === sample.id && /id$/i.test(name) ? Number(id) : value;
    if (typeof value !== 'string') return value;
    return sent.get(/^\{sent (.*)\}$/.exec(value)?.[1] ?? '') ?? renamed(value);
  });
  const headers = {
    'content-type': sample.type ?? 'application/json',
    ...(sample.location && { location: renamed(sample.location) }),
  };
  return { id, reply: { status: sample.status, headers, body: bytesOf(document) } };
}
