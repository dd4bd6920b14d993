// The Responses and Messages APIs in the terms of chat completions, so that one script serves all three.
import { parseJson } from '../../core/parse-json.js';
import type { Completion } from './completion.js';

/** An item of a Responses transcript, a message, or a block in either. */
interface Part {
  type?: string;
  role?: string;
  text?: string;
  content?: string | Part[];
  output?: string | Part[];
  id?: string;
  call_id?: string;
  tool_use_id?: string;
  name?: string;
  arguments?: string;
  input?: unknown;
}

interface Tool {
  type?: string;
  name?: string;
  description?: string;
  parameters?: object;
  input_schema?: object;
}

interface Request {
  model?: string;
  tools?: Tool[];
  tool_choice?: string | { type: string; name?: string };
  instructions?: string;
  input?: string | Part[];
  max_output_tokens?: number;
  text?: { format?: { schema?: object } };
  system?: string | Part[];
  messages?: Part[];
  max_tokens?: number;
  output_format?: { schema?: object };
  output_config?: { format?: { schema?: object } };
}

const partsOf = (given?: string | Part[]): Part[] =>
  typeof given === 'string' ? [{ text: given }] : (given ?? []);

const textOf = (given?: string | Part[]): string =>
  partsOf(given)
    .map(({ text = '' }) => text)
    .join('');

const calling = (id?: string, name?: string, text?: string): object => ({
  role: 'assistant',
  tool_calls: [{ id, function: { name, arguments: text } }],
});

/** A tool that the provider runs itself has no schema, and is never called. */
function chatOf(
  { model = 'scripted', tools = [], tool_choice }: Request,
  system: string,
  rest: object[],
  schema?: object,
): object {
  const { type, name } =
    typeof tool_choice === 'object' ? tool_choice : { type: tool_choice, name: undefined };
  return {
    model,
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...rest],
    tools: tools.flatMap(({ type, name, description, input_schema, parameters = input_schema }) =>
      type === 'function' || input_schema ? { function: { name, description, parameters } } : [],
    ),
    tool_choice: name ? { function: { name } } : type === 'any' ? 'required' : type,
    response_format: schema && { json_schema: { schema } },
  };
}

export function responsesAsChat(request: Request): object {
  const { instructions, input, text, max_output_tokens } = request;
  const items: Part[] = typeof input === 'string' ? [{ role: 'user', content: input }] : (input ?? []);
  const messages = items.flatMap(({ type, role, content, call_id, name, output, arguments: given }) => {
    if (type === 'function_call') return calling(call_id, name, given);
    if (type === 'function_call_output')
      return { role: 'tool', tool_call_id: call_id, content: textOf(output) };
    return role ? { role, content: textOf(content) } : [];
  });
  return {
    ...chatOf(request, instructions ?? '', messages, text?.format?.schema),
    max_tokens: max_output_tokens,
  };
}

export function responseOf({
  id,
  created,
  model,
  choices: [{ message, finish_reason }],
  usage,
}: Completion): { output: object[] } {
  const isCut = finish_reason === 'length';
  const own = id.replace('chatcmpl-', '');
  const output = message.tool_calls?.map((call) => ({
    ...{ type: 'function_call', id: `fc_${call.id}`, call_id: call.id, status: 'completed' },
    ...call.function,
  })) ?? [
    {
      ...{ type: 'message', id: `msg_${own}`, role: 'assistant', status: 'completed' },
      content: [{ type: 'output_text', text: message.content, annotations: [] }],
    },
  ];
  return {
    ...{ id: `resp_${own}`, object: 'response', created_at: created, model, error: null },
    ...{ parallel_tool_calls: true, tool_choice: 'auto', tools: [] },
    ...{
      status: isCut ? 'incomplete' : 'completed',
      incomplete_details: isCut ? { reason: 'max_output_tokens' } : null,
    },
    ...{
      usage: {
        ...{
          input_tokens: usage!.prompt_tokens,
          input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
        },
        ...{ output_tokens: usage!.completion_tokens, output_tokens_details: { reasoning_tokens: 0 } },
        total_tokens: usage!.total_tokens,
      },
    },
    output,
  };
}

export function messagesAsChat(request: Request): object {
  const { system, max_tokens, output_config, output_format = output_config?.format } = request;
  const messages = request.messages!.flatMap(({ role, content }) =>
    partsOf(content).flatMap(({ type, text, id, name, input, tool_use_id, content }) => {
      if (type === 'tool_use') return calling(id, name, JSON.stringify(input));
      if (type === 'tool_result')
        return { role: 'tool', tool_call_id: tool_use_id, content: textOf(content) };
      return text === undefined ? [] : { role, content: text };
    }),
  );
  return { ...chatOf(request, textOf(system), messages, output_format?.schema), max_tokens };
}

const STOP_REASONS: Record<string, string> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
};

export function messageOf({ id, model, choices: [{ message, finish_reason }], usage }: Completion): {
  role: string;
  content: { type: string }[];
} {
  const content = message.tool_calls?.map(({ id, function: { name, arguments: text } }) => ({
    ...{ type: 'tool_use', id, name },
    input: parseJson(text) ?? {},
  })) ?? [{ type: 'text', text: message.content }];
  return {
    ...{ id: id.replace('chatcmpl-', 'msg_'), type: 'message', model },
    ...{ stop_reason: STOP_REASONS[finish_reason], stop_sequence: null },
    ...{ usage: { input_tokens: usage!.prompt_tokens, output_tokens: usage!.completion_tokens } },
    role: 'assistant',
    content,
  };
}
