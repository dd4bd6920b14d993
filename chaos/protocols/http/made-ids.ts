// The same id in two replies acquits a repeat. So `id` is only what the reply names as the thing that was made.
import { isRecord } from '../../core/garbage.js';
import { leavesOf } from './body-data.js';
import type { HeaderMap, Request } from './exchange.js';
import { looksLikeId, segmentsOf } from './http.js';
import { queryOf } from './idempotency-key.js';

const MOST_VALUES = 6;
const MOST_LEAVES = 500;
/** A shorter value occurs inside others by chance. */
const DISTINCTIVE = 6;
/** Where JSON:API, GraphQL and JSON-RPC put the result. */
export const ENVELOPES = ['data', 'result'];
export const ID_FIELD = /(^|[_-])(uu|gu|s)?id$|[a-z\d](Id|ID|Uuid|UUID|Sid)$|^(Id|ID)$|_ID$/;
const TIME = /^\d{4}-\d\d-\d\d([T ]|$)|^\d\d:\d\d|^\d+(\.\d+)?[mµn]?s$/;
const EPOCH = /^[12]\d{9}(\d{3}){0,3}(\.\d+)?$/;

const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '');

/** The headers that say nothing but how the bytes travel are left out. */
function headerValues(headers: HeaderMap): string[] {
  return Object.entries(headers).flatMap(([name, value]) =>
    /^(:|(host|location|content-location|content-length|grpc-status)$)/.test(name) ? [] : (value ?? []),
  );
}

const among = (texts: string[]) => (value: string) =>
  texts.some((text) => (value.length < DISTINCTIVE ? text === value : text.includes(value)));

/** The fields that may name what was made: at the top, or under a wrapper that holds the result. */
function namedIds(data: unknown, isSubject: (name: string) => boolean, depth = 2): unknown[] {
  if (Array.isArray(data) && data.length === 1) return namedIds(data[0], isSubject, depth);
  const fields = Object.entries(isRecord(data) ? data : {});
  return [
    ...fields.filter(([name]) => /^(uu|gu|s)?id$/.test(letters(name))),
    ...fields.filter(([name]) => ID_FIELD.test(name) && isSubject(letters(name).replace(/(uu|gu)?id$/, ''))),
  ]
    .map(([, value]) => value)
    .concat(
      fields.flatMap(([name, value]) =>
        depth > 0 && (fields.length === 1 || ENVELOPES.includes(name) || isSubject(letters(name)))
          ? namedIds(value, isSubject, depth - 1)
          : [],
      ),
    );
}

/** What a reply says that the service made, as far as the request did not say it first. */
export function madeIds(
  request: Request,
  requestData: unknown,
  replyHeaders: HeaderMap,
  result: unknown,
): { id?: string; values: [path: string, value: string][] } {
  const segments = segmentsOf(request.path);
  const wasSent = among([
    ...segments,
    ...headerValues(request.headers),
    ...leavesOf([queryOf(request.path), requestData]).map(([, value]) => value),
  ]);
  // In `/accounts/7/charges`, the account was there before.
  const subject = letters(segments.slice(segments.slice(0, -1).findLastIndex(looksLikeId) + 1).join(''));
  const isSubject = (name: string): boolean => name.length > 2 && subject.includes(name);
  const located = segmentsOf(String(replyHeaders.location ?? '').replace(/^(\w+:)?\/\/[^/]*/, '')).slice(-1);
  // A request's or a trace's id is new each time, whatever the service did.
  const isOwnHeader = among(headerValues(replyHeaders));

  const id = [...namedIds(result, isSubject), ...located.filter(looksLikeId)]
    .flatMap((value) =>
      value && (typeof value === 'string' || typeof value === 'number') ? String(value) : [],
    )
    .find((value) => !wasSent(value));
  const leaves = leavesOf(result).slice(0, MOST_LEAVES);
  const isNamed = ([path]: (typeof leaves)[0]): boolean => ID_FIELD.test(path.at(-1) ?? '');
  const isShaped = ([path, value]: (typeof leaves)[0]): boolean =>
    /^[\w:/.-]+$/.test(value) &&
    looksLikeId(value) &&
    !EPOCH.test(value) &&
    // A number is mostly an amount. In protobuf, whose fields have no names, the first is mostly the id.
    (Number.isNaN(Number(value)) || value.length >= DISTINCTIVE || path.join() === '1');
  const values = [...leaves.filter(isNamed), ...leaves.filter((leaf) => !isNamed(leaf) && isShaped(leaf))]
    .filter(
      ([, value]) => value && value !== id && !TIME.test(value) && !wasSent(value) && !isOwnHeader(value),
    )
    .slice(0, MOST_VALUES);
  return { id, values: values.map(([path, value]) => [path.join('.'), value]) };
}
