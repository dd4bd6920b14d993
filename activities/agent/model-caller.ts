import type { Message, ModelReply, ModelRequest, NativeTurn } from '../../workflows/agent/calls.js';
import { httpUrl } from '../check-options.js';
import type { Gateway } from '../tools/gateway.js';
import { countTokens } from '../tools/metrics.js';
import type { ModelApi, ModelOptions } from './model-api.js';

/** Imported on demand, so that a worker with no agents loads no client. */
const APIS: Record<NonNullable<ModelOptions['api']>, () => Promise<ModelApi>> = {
  'chat-completions': async () => (await import('./chat-completions.js')).chatCompletions,
  responses: async () => (await import('./openai-responses.js')).openaiResponses,
  messages: async () => (await import('./anthropic-messages.js')).anthropicMessages,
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
  const { api = 'chat-completions', name } = model;
  if (!Object.hasOwn(APIS, api))
    throw new TypeError(`A model's api must be one of ${Object.keys(APIS).join(', ')}, not "${api}"`);
  const url = httpUrl(model.baseUrl);
  const loading = APIS[api]();

  const from = `${api} ${name}`;
  const own = (data: unknown): NativeTurn | undefined => (data ? { from, data } : undefined);
  const withoutForeign = (message: Message): Message =>
    message.role === 'assistant' && message.native?.from !== from
      ? { ...message, native: undefined }
      : message;

  return async (request) => {
    const ask = await loading;
    const { deadlineMs, agent } = request;
    const limits = { deadlineMs, caller: agent, maxBytes: mostBytes(request) };
    const messages = request.messages.map(withoutForeign);
    const { native, placeholder, inputTokens, ...reply } = await gateway.attempt(url, limits, (bounded) =>
      ask(model, { ...request, messages }, bounded),
    );
    if (reply.tokens !== undefined && inputTokens !== undefined)
      countTokens(agent, name, { input: inputTokens, output: reply.tokens - inputTokens });
    // No other reply is ever sent back, so its reasoning would only fill the history.
    const goesBack = reply.toolCalls.length > 0 && !reply.cut;
    return { ...reply, native: own(goesBack && native), placeholder: own(placeholder) };
  };
}
