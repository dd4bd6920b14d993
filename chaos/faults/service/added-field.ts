import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../core/garbage.js';
import { bodyData } from '../../protocols/http/body-data.js';
import type { Reply, RewrittenReply } from '../../protocols/http/exchange.js';
import { looksLikeId } from '../../protocols/http/http.js';
import { ID_FIELD } from '../../protocols/http/made-ids.js';
import { isModelCall } from '../../protocols/model/model-call.js';
import { bytesOf, documentOf, fieldsIn, openReply, valuesIn, type Fields } from './documents.js';
import type { Asked, ServiceFault, Stage } from './service-fault.js';

const ADDED = 'added_by_saga_chaos';

const FIELD_NAME = /^[_$@]*[a-z]\w*$/i;
/** With a value of its neighbours' type, the field does no harm in an object that is a map after all. */
const BLANKS: Fields = { number: 0, boolean: false };

/** Whether an object's keys are data, as in prices by currency. A further key there would be no mere field. */
function isMap(fields: Fields, sent: Set<string>, isNested: boolean): boolean {
  const names = Object.keys(fields);
  const isData = (name: string): boolean =>
    !FIELD_NAME.test(name) || name === name.toUpperCase() || looksLikeId(name) || sent.has(name);
  if (names.length === 0) return isNested;
  if (names.some((name) => ID_FIELD.test(name))) return false;
  if (names.every(isData)) return true;
  const forms = new Set(
    Object.values(fields).map((value) => (isRecord(value) ? Object.keys(value).join() : typeof value)),
  );
  if (forms.size > 1 || forms.has('string')) return false;
  return isNested || (names.length > 1 && isRecord(fields[names[0]!]));
}

/** Adds the field to each record, and returns how many there were. What the caller wrote itself is left as it is. */
function addTo(data: unknown, sent: Set<string>, written: unknown[], isNested = false): number {
  if (Array.isArray(data)) return data.reduce<number>((sum, each) => sum + addTo(each, sent, written), 0);
  if (!isRecord(data)) return 0;
  if (Object.keys(data).length > 0 && written.some((each) => isDeepStrictEqual(each, data))) return 0;
  const values = Object.values(data);
  const below = values.reduce<number>((sum, each) => sum + addTo(each, sent, written, true), 0);
  if (isMap(data, sent, isNested)) return below;
  const types = new Set(values.map((value) => typeof value));
  data[ADDED] = (types.size === 1 ? BLANKS[typeof values[0]] : undefined) ?? 'new';
  return below + 1;
}

function withField(call: Asked, reply: Reply): RewrittenReply | undefined {
  const document = openReply(reply);
  const asked = bodyData(call);
  // A GraphQL reply has the fields that its caller chose.
  const isChosen = isRecord(asked) && typeof asked.query === 'string' && isRecord(document) && document.data;
  if (!document || isChosen) return undefined;
  const isRpc = isRecord(document) && 'jsonrpc' in document;
  // Deeper down, these hold schemas and a model's own words.
  const top = isRpc ? document.result : isModelCall(call) ? document : undefined;
  if (isRecord(top)) top[ADDED] = 'new';
  else {
    const own = documentOf(call);
    const written = fieldsIn(own).map(({ holder, name }) => holder[name]);
    if (isRpc || addTo(document, new Set(valuesIn(call).values()), written) === 0) return undefined;
  }
  return { ...reply, body: bytesOf(document), wellFormed: true, symptom: `the reply had the field ${ADDED}` };
}

/** A service that only keeps its caller's document has no fields of its own in it. */
function isStored(reply: Reply, { earlier }: Stage): boolean {
  const document = documentOf(reply);
  return earlier.some((each) => each.method === 'PUT' && isDeepStrictEqual(documentOf(each), document));
}

export const addedField: ServiceFault = {
  name: 'added-field',
  description: 'A service is deployed with one more field in its reply, and keeps it from then on.',
  universal: true,
  offers: (call, stage) =>
    withField(call, call.reply) && !isStored(call.reply, stage) ? [{ at: call.at }] : [],
  play({ at }) {
    let deployed = false;
    return {
      async atPoint(call) {
        deployed = true;
        return withField(call, await call.forward());
      },
      async elsewhere(call) {
        const isSame = deployed && call.at.activity === at.activity && call.at.call === at.call;
        return isSame ? withField(call, await call.forward()) : undefined;
      },
    };
  },
};
