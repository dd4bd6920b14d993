// OpenAI's chat completions on the wire, whole or as server-sent events.

export interface ChatToolCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

export interface Completion {
  id: string;
  object: string;
  created: number;
  model: string;
  choices: [
    {
      index: 0;
      message: { role: 'assistant'; content: string | null; tool_calls?: ChatToolCall[] };
      finish_reason: string;
    },
  ];
  usage?: { prompt_tokens: number; completion_tokens: number; total_tokens: number };
}

/** The scripted model's tokens: four characters each, which is near real tokenizers' average for English. */
export function tokensOf(text: string): string[] {
  return text.match(/[^]{1,4}/gu) ?? [];
}

/** One event for each token. Usage, if any, comes last and with no choice. */
export function toEvents({ choices: [{ message, finish_reason }], usage, ...head }: Completion): string[] {
  const deltas = [
    { role: 'assistant', content: message.content === null ? null : '' },
    ...tokensOf(message.content ?? '').map((content) => ({ content })),
    ...(message.tool_calls ?? []).flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] },
      ...tokensOf(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(usage ? [{ choices: [], usage }] : []),
  ].map((chunk) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk }));
  return [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`);
}
