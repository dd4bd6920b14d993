// Finds things and ids in the bodies of replies.
import { isRecord } from '../core/garbage.js';
import { parseJson } from '../core/parse-json.js';
import { bodyData, leavesOf } from '../protocols/http/body-data.js';
import { resultOf } from '../protocols/http/envelopes.js';
import type { Reply } from '../protocols/http/exchange.js';
import { ENVELOPES, ID_FIELD, madeIds } from '../protocols/http/made-ids.js';
import type { Asked } from './asked.js';
import type { Draft } from './source.js';

type Fields = Record<string, unknown>;

/** The object that a body is about: the body itself, or what its wrapper holds. */
export function thingIn(body: unknown): Fields | undefined {
  if (!isRecord(body) || Buffer.isBuffer(body)) return undefined;
  const names = Object.keys(body);
  const wrapper =
    !('id' in body) &&
    names.find((name) => isRecord(body[name]) && (names.length === 1 || ENVELOPES.includes(name)));
  return wrapper ? thingIn(body[wrapper]) : body;
}

/** The list that a body is a page of. */
export function listIn(body: unknown): unknown[] | undefined {
  if (Array.isArray(body)) return body as unknown[];
  const page = thingIn(body) ?? {};
  const lists = [...ENVELOPES.map((name) => page[name]), ...Object.values(page)];
  return lists.find((each) => Array.isArray(each));
}

/** The ids that a reply names and its request did not, by their paths. That of the thing which was made is `id`, and first. */
export function idsMadeBy(asked: Asked, reply: Reply): Map<string, string> {
  const { id, values } = madeIds(asked, asked.data, reply.headers, resultOf(bodyData(reply)));
  const named = values.filter(([path]) => ID_FIELD.test(path.split('.').at(-1)!));
  return new Map(id === undefined ? named : [['id', id], ...named]);
}

export const holds = (data: unknown, values: Set<string>): boolean =>
  leavesOf(data).some(([, value]) => values.has(value));

export function encode({ status, headers, body }: Draft): Reply {
  if (body === undefined || status === 204) return { status, headers, body: Buffer.alloc(0) };
  if (Buffer.isBuffer(body)) return { status, headers, body };
  const type = /json/.test(String(headers['content-type'])) ? headers['content-type'] : 'application/json';
  return { status, headers: { ...headers, 'content-type': type }, body: Buffer.from(JSON.stringify(body)) };
}

/** A JSON document becomes data, unless it has a number that would be rounded on the way. */
export function decode({ status, headers, body }: Reply): Draft {
  const data = /[:,[]\s*\d{16}/.test(body.toString()) ? undefined : parseJson(body);
  return { status, headers, body: typeof data === 'object' && data ? data : body };
}
