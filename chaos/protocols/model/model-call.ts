import { isRecord } from '../../core/garbage.js';
import { parseJson } from '../../core/parse-json.js';
import { eventsOf, isStream, type Reply, type Request } from '../http/exchange.js';
import { dataOf } from './event-data.js';
import type { ModelApi, ModelMessage, ModelRequest, ToolCall } from './model-api.js';
import { MODEL_APIS } from './model-apis.js';

export interface ModelCall extends ModelRequest {
  api: ModelApi;
  offersTools: boolean;
}

/** A reply of any API, whole or streamed. Its changed copies have the same form. */
export interface ModelReply extends ModelMessage {
  mapTexts(change: (text: string) => string): Reply;
  withCall(call: ToolCall): Reply;
}

export function modelCallOf({ method, path, body }: Request): ModelCall | undefined {
  const api = MODEL_APIS.find((each) => path.split('?')[0]!.endsWith(each.path));
  if (!api || method !== 'POST') return undefined;
  const json = Object(parseJson(body)) as { tools?: unknown[] };
  const request = api.readRequest(json);
  return request && { ...request, api, offersTools: Boolean(json.tools?.length) };
}

export function isModelCall(request: Request): boolean {
  return modelCallOf(request) !== undefined;
}

export function modelReplyOf({ api }: ModelCall, reply: Reply): ModelReply | undefined {
  if (reply.status >= 300) return undefined;
  const streamed = isStream(reply);
  const body = streamed
    ? api.fromEvents(eventsOf(reply).map(dataOf).filter(isRecord))
    : parseJson(reply.body);
  const message = isRecord(body) ? api.readReply(body) : undefined;
  const write = (changed: unknown): Reply => ({
    ...reply,
    body: Buffer.from(streamed ? api.toEvents(changed).join('') : JSON.stringify(changed)),
  });
  return (
    message && {
      ...message,
      mapTexts: (change) => write(api.mapTexts(body, change)),
      withCall: (call) => write(api.withCall(body, call, streamed)),
    }
  );
}
