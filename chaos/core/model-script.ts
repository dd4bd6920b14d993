import { z } from 'zod';

export interface JsonSchema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  default?: unknown;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  minItems?: number;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
}

const schema = z.custom<JsonSchema>((value) => typeof value === 'object');
export const requestSchema = z.object({
  model: z.string(),
  messages: z
    .array(
      z.object({
        role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
        content: z
          .union([
            z.string(),
            z
              .array(z.object({ text: z.string().default('') }))
              .transform((parts) => parts.map(({ text }) => text).join('')),
          ])
          .nullish(),
        tool_calls: z
          .array(
            z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }),
          )
          .nullish()
          .transform((calls) => calls ?? undefined)
          .optional(),
        tool_call_id: z.string().optional(),
      }),
    )
    .min(1)
    .refine(
      (messages) =>
        messages
          .flatMap(({ tool_calls = [] }) => tool_calls)
          .every(({ id }) => messages.some((other) => other.tool_call_id === id)),
      'Each tool call must be followed by its result',
    ),
  tools: z
    .array(
      z.object({
        function: z.object({
          name: z.string(),
          description: z.string().nullish(),
          parameters: schema.optional(),
        }),
      }),
    )
    .default([]),
  response_format: z.object({ json_schema: z.object({ schema }).optional() }).optional(),
  tool_choice: z
    .union([z.string(), z.object({ function: z.object({ name: z.string() }).optional() })])
    .nullish(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
});

export type ChatRequest = z.infer<typeof requestSchema>;

/** Strings are sent as they are, and anything else as JSON. */
export type Move = { answer: unknown } | { calls: { name: string; arguments: unknown }[] };

/** Returns nothing to make the `usual` move. */
export type Script = (request: ChatRequest, usual: Move) => Move | undefined | Promise<Move | undefined>;
