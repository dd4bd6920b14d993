import type { Message, ModelReply, ModelRequest, NativeTurn } from '../../workflows/agent/calls.js';
import { httpUrl } from '../check-options.js';
import type { Gateway } from '../tools/gateway.js';
import { headersOf } from '../tools/headers.js';
import { countTokens } from '../tools/metrics.js';
import { anthropicMessages } from './anthropic-messages.js';
import { chatCompletions } from './chat-completions.js';
import type { ModelApi, ModelOptions, Post } from './model-api.js';
import { errorOfReply } from './model-errors.js';
import { openaiResponses } from './openai-responses.js';
import { withObjectArguments } from './root-schemas.js';

// Each API is one POST, which is made here. The makers' clients would add headers and settings from the
// environment, which are not meant for this server, and retries and time-outs of their own.
const APIS: Record<NonNullable<ModelOptions['api']>, ModelApi> = {
  'chat-completions': chatCompletions,
  responses: openaiResponses,
  messages: anthropicMessages,
};

/** A stream takes some hundreds of bytes for each token, and one of responses repeats the schemas three times. */
function mostBytes({ maxTokens, tools, output }: ModelRequest): number {
  return 65_536 + 2000 * maxTokens + 4 * JSON.stringify([tools, output]).length;
}

/** Checks a model's options, and returns the function that makes one attempt at a reply. */
export function modelCaller(
  model: ModelOptions,
  gateway: Gateway,
): (request: ModelRequest) => Promise<Omit<ModelReply, 'attempts'>> {
  const { api = 'chat-completions', name, apiKey = 'none' } = model;
  if (!Object.hasOwn(APIS, api))
    throw new TypeError(`A model's api must be one of ${Object.keys(APIS).join(', ')}, not "${api}"`);
  const url = httpUrl(model.baseUrl);
  const wire = APIS[api];
  url.pathname = wire.path(url.pathname.replace(/\/$/, ''));
  const json = { 'content-type': 'application/json', accept: 'application/json' };
  const headers = headersOf(json, wire.headers(apiKey), model.headers);
  const credentials = [apiKey, ...Object.values(model.headers ?? {})];
  const postWith =
    (bounded: typeof fetch): Post =>
    async (body) => {
      const response = await bounded(url, { method: 'POST', headers, body: JSON.stringify(body) });
      if (!response.ok) throw await errorOfReply(response);
      return response;
    };

  const from = `${api} ${name}`;
  const own = (data: unknown): NativeTurn | undefined => (data ? { from, data } : undefined);
  const withoutForeign = (message: Message): Message =>
    message.role === 'assistant' && message.native?.from !== from
      ? { ...message, native: undefined }
      : message;

  return async (request) => {
    const { deadlineMs, agent } = request;
    const limits = { deadlineMs, caller: agent, maxBytes: mostBytes(request), credentials };
    const messages = request.messages.map(withoutForeign);
    const { native, placeholder, inputTokens, ...reply } = await gateway.attempt(url, limits, (bounded) =>
      withObjectArguments({ ...request, messages }, (sent) => wire.ask(model, sent, postWith(bounded))),
    );
    if (reply.tokens !== undefined && inputTokens !== undefined)
      countTokens(agent, name, { input: inputTokens, output: reply.tokens - inputTokens });
    // No other reply is ever sent back, so its reasoning would only fill the history.
    const goesBack = reply.toolCalls.length > 0 && !reply.cut;
    return { ...reply, native: own(goesBack && native), placeholder: own(placeholder) };
  };
}
