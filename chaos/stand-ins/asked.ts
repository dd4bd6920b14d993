import { unescape } from 'node:querystring';
import { isRecord } from '../core/garbage.js';
import { isTrialIdentity } from '../core/secret-names.js';
import { bodyData, leavesOf } from '../protocols/http/body-data.js';
import { envelopeOnlyAsks } from '../protocols/http/envelopes.js';
import type { Request } from '../protocols/http/exchange.js';
import { isWrite, looksLikeId, segmentsOf } from '../protocols/http/http.js';
import { queryOf } from '../protocols/http/idempotency-key.js';
import { isModelCall } from '../protocols/model/model-call.js';

/** A shorter run of letters and digits turns up in two requests by chance. */
const DISTINCTIVE = 6;
const SEARCHED_BYTES = 100_000;

/** A request, taken apart. */
export interface Asked extends Request {
  segments: string[];
  query: Record<string, unknown>;
  data: unknown;
  /** Its body's fields, if it has such a body. */
  fields: Record<string, unknown>;
  writes: boolean;
  /** The parts of its path, query and body that may be ids. */
  tokens: Set<string>;
}

/** A write that was accepted. */
export interface Written {
  asked: Asked;
  /** The ids that the service made for it, by their paths in the reply. The first names the thing itself. */
  made: Map<string, string>;
}

/** A value that has a trial's identity in it counts too, and so does one that a recording masks. */
export const isIdLike = (text: string): boolean => looksLikeId(text) || /t[0-9a-f]{12}|\*{3}/.test(text);

export function read(request: Request): Asked {
  const { method, path, body } = request;
  const data = bodyData(request);
  const text = unescape(`${path} ${body.toString('utf8', 0, SEARCHED_BYTES)}`);
  return {
    ...{ ...request, data, segments: segmentsOf(path), query: queryOf(path) },
    fields: isRecord(data) ? data : {},
    writes: isWrite(method, path) && !isModelCall(request) && !envelopeOnlyAsks(request, data),
    tokens: new Set(text.split(/[^a-z\d]+/i).filter((each) => each.length >= DISTINCTIVE && isIdLike(each))),
  };
}

/** Its method and path, with `:id` for each id. */
export function shapeOf({ method, segments }: Asked): string {
  return `${method} /${segments.map((each) => (isIdLike(each) ? ':id' : each)).join('/')}`;
}

/** Every value in it, by where it stands. */
export function valuesOf({ segments, query, data }: Asked): Map<string, string> {
  return new Map(leavesOf({ segments, query, data }).map(([path, value]) => [path.join('.'), value]));
}

/** What a trial names after itself cannot have been there before the trial. */
export const namesTrial = ({ tokens }: Asked): boolean => [...tokens].some(isTrialIdentity);

export const mentions = (asked: Asked, id: string): boolean => [...valuesOf(asked).values()].includes(id);

/** Whether a service's answer to a request may hang on a write: they are about one collection, or share an id. */
export function bearsOn({ asked: write, made }: Written, asked: Asked): boolean {
  const firstId = write.segments.findIndex(isIdLike);
  const collection = firstId < 0 ? write.segments : write.segments.slice(0, firstId);
  return (
    collection.every((each, index) => each === (asked.segments[index] ?? each)) ||
    [...write.tokens].some((token) => asked.tokens.has(token)) ||
    [...made.values()].some((id) => mentions(asked, id))
  );
}
