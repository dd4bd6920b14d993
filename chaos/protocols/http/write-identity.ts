import { hash } from 'node:crypto';
import type { WriteIdentity } from '../../core/exchange-record.js';
import { isModelCall } from '../model/model-call.js';
import { bodyData, leavesOf } from './body-data.js';
import { envelopeError, envelopeOnlyAsks, resultOf, withoutRpcId } from './envelopes.js';
import type { Reply, Request } from './exchange.js';
import { grpcStatus, isGrpc } from './grpc.js';
import { isAccepted, isWrite, looksLikeId, segmentsOf } from './http.js';
import { findKey, isKeyName, queryOf } from './idempotency-key.js';
import { madeIds } from './made-ids.js';

export interface Write {
  applied: boolean;
  identity: WriteIdentity;
  /** Its idempotency key, which must not reach the journal as it is. */
  key?: string;
}

/** A trial's identity, and that of the data which it shares with a second saga. */
const IDENTITIES = /(t|s00)[0-9a-f]{12}/g;
/** The server's errors that say that it did not take the request. */
const TURNED_AWAY = [501, 503, 505];
/** A field's name can be the user's data, as in a map by e-mail address. */
const PLAIN_PATH = /^(([a-z_]{1,32}|\d{1,3})(\.|$))*$/i;

/** A file is hashed by itself, as JSON would make it up to six times as long. */
const LONG_TEXT = 1000;

/** A shorter number in a body is as likely a quantity. */
const SHORTEST_ID = 4;
const MOST_MENTIONS = 16;

export const shortHash = (text: string): string => hash('sha256', text).slice(0, 16);

/** The key is left out, so that it makes no difference where it is sent. */
export function contentOf({ path }: Request, data: unknown): string {
  const masked = (text: string): string => shortHash(text.replace(IDENTITIES, ':id'));
  return masked(
    JSON.stringify([segmentsOf(path), queryOf(path), withoutRpcId(data)], (name, value: unknown) => {
      if (typeof value !== 'string') return value;
      return isKeyName(name) ? undefined : value.length > LONG_TEXT ? masked(value) : value;
    }),
  );
}

/** Nothing if there are too many to keep, as a part of them would make the others look forgotten. */
function mentionsIn(segments: string[], data: unknown): string[] | undefined {
  const values = leavesOf(data).flatMap(([, value]) => (value.length >= SHORTEST_ID ? value : []));
  const ids = [
    ...new Set([...segments, ...values].filter((value) => /^[\w-]+$/.test(value) && looksLikeId(value))),
  ];
  return ids.length > 0 && ids.length <= MOST_MENTIONS ? ids.map(shortHash) : undefined;
}

/** Whether a request's protocol says that it changes nothing. */
export function onlyAsks(request: Request): boolean {
  const { method, path } = request;
  return !isWrite(method, path) || isModelCall(request) || envelopeOnlyAsks(request, bodyData(request));
}

/** For a request that reached its service. Nothing if its protocol says that it only asks. */
export function identifyWrite(request: Request, reply?: Reply): Write | undefined {
  const { path, headers } = request;
  if (onlyAsks(request)) return undefined;
  const data = bodyData(request);

  const status = reply?.status === 200 && isGrpc(headers) ? grpcStatus(reply) : reply?.status;
  const answer = reply && bodyData(reply);
  const error = status && isAccepted(status) ? envelopeError(request, data, answer) : undefined;
  const applied = status !== undefined && isAccepted(status) && !error;
  const made = applied ? madeIds(request, data, reply!.headers, resultOf(answer)) : undefined;
  const values = made?.values.map(
    ([at, value]) => [PLAIN_PATH.test(at) ? at : shortHash(at), shortHash(value)] as const,
  );
  const key = findKey(headers, path, data) ?? undefined;
  const segments = segmentsOf(path);
  return {
    applied,
    key,
    identity: {
      key: key && shortHash(key),
      resource: shortHash(segments.join('/')),
      segment: shortHash(segments.at(-1) ?? ''),
      mentions: mentionsIn(segments, [queryOf(path), data]),
      content: contentOf(request, data),
      id: made?.id && shortHash(made.id),
      values: values?.length ? Object.fromEntries(values) : undefined,
      unsure: !status || (status >= 500 && !TURNED_AWAY.includes(status)) || error === 'unsure' || undefined,
      status,
    },
  };
}
