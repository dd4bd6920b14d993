import { hash } from 'node:crypto';
import type { WriteIdentity } from '../../core/exchange-record.js';
import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import type { Exchange, Reply } from './exchange.js';
import { KEY_NAME } from './idempotency-key.js';

/** A POST that changes nothing that a saga has to answer for. */
const ASKS =
  /\/(o?auth2?|token|login|search|query|lookup|quotes?|estimates?|validate|verify|check|calculate|embeddings|logs?|metrics|traces)(\/|$)/i;
const ID = /^id$|[a-z]Id$|_id$|ID$|uuid|reference|number$|confirmation|code$/;
const OF_THE_REQUEST = /request|trace|span|correlation|status/i;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z?|\b1\d{9}(\d{3})?\b/g;

const short = (text: string): string => hash('sha256', text).slice(0, 16);

/** The values of the fields with such names, down to the second level. */
function fields(data: unknown, named: (name: string) => boolean, depth = 2): unknown[] {
  return Object.entries(isRecord(data) && depth > 0 ? data : {}).flatMap(([name, value]) =>
    isRecord(value) ? fields(value, named, depth - 1) : value && named(name) ? [value] : [],
  );
}

/** Nothing for a request that is safe to repeat by its method, or that only asks. */
export function identifyWrite(
  { method, path, headers, body }: Exchange,
  reply: Reply,
): WriteIdentity | undefined {
  const request = parseJson(body);
  const graphql = isRecord(request) && typeof request.query === 'string';
  if (
    method !== 'POST' ||
    ASKS.test(path.split('?')[0]!) ||
    (graphql && !/^\s*mutation\b/.test(request.query as string))
  )
    return undefined;

  const [key] = [headers, request].flatMap((each) => fields(each, (name) => KEY_NAME.test(name)));
  const text = reply.body.toString();
  const ids = [
    ...fields(parseJson(text), (name) => ID.test(name) && !OF_THE_REQUEST.test(name)),
    ...[reply.headers.location ?? []].flat(),
  ];
  const timeless = text.replace(TIME, '');
  return {
    key: key === undefined ? undefined : short(JSON.stringify(key)),
    // A plain "ok" is the same whether or not the service did the work again.
    result: ids.length > 0 ? short(JSON.stringify(ids)) : /\d/.test(timeless) ? short(timeless) : undefined,
    status: reply.status,
    replayed:
      'idempotent-replayed' in reply.headers ||
      /\balready|"(duplicate|replayed)": ?true|"(duplicate|exists)"[,}]/i.test(text) ||
      undefined,
  };
}
