// The APIs take a schema only if its root is a plain object: not a list, a union or a reference.
import type { Message, ModelRequest, ToolCall } from '../../workflows/agent/calls.js';
import type { JsonSchema } from '../../workflows/agent/schema.js';
import type { Turn } from './model-api.js';

const NOT_AT_ROOT = ['anyOf', 'oneOf', 'allOf', 'enum', 'not', '$ref'];
/** The one field of the object that is put around any other schema. */
const FIELD = 'arguments';

/** The schema as the APIs take it, if they do. OpenAI wants `properties` even of a record. */
export function objectRoot(schema: JsonSchema): JsonSchema | undefined {
  if (schema.type !== 'object' || NOT_AT_ROOT.some((keyword) => keyword in schema)) return undefined;
  return { ...schema, properties: schema.properties ?? {} };
}

function inObject(schema: JsonSchema): JsonSchema {
  // Definitions stay at the root. Any other reference has to follow the schema to its new place.
  const moved = (key: string, value: unknown): unknown =>
    key === '$ref' && typeof value === 'string'
      ? value.replace(/^#(?=$|\/(?!\$defs\/))/, `#/properties/${FIELD}`)
      : value;
  const { $schema, $id, $defs, ...inner } = JSON.parse(JSON.stringify(schema, moved)) as JsonSchema;
  return { $schema, $id, $defs, type: 'object', properties: { [FIELD]: inner }, required: [FIELD] };
}

/** Anything but the object is left as it came, for the tool's own schema to judge. */
function outOfObject(json: string): string {
  try {
    const { [FIELD]: inner, ...others } = JSON.parse(json) as Record<string, unknown>;
    return inner !== undefined && Object.keys(others).length === 0 ? JSON.stringify(inner) : json;
  } catch {
    return json;
  }
}

/** Puts an object around the arguments of each tool that needs one. The workflow never sees it. */
export async function withObjectArguments(
  request: ModelRequest,
  ask: (request: ModelRequest) => Promise<Turn>,
): Promise<Turn> {
  const wrapped = new Set(
    request.tools.flatMap(({ name, parameters }) => (objectRoot(parameters) ? [] : name)),
  );
  const change = <Call extends ToolCall['function']>(call: Call, how: (json: string) => string): Call =>
    wrapped.has(call.name) ? { ...call, arguments: how(call.arguments) } : call;
  const wrapCall = (call: ToolCall): ToolCall => ({
    ...call,
    function: change(call.function, (json) => `{"${FIELD}":${json}}`),
  });

  const turn = await ask({
    ...request,
    tools: request.tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parameters: objectRoot(parameters) ?? inObject(parameters),
    })),
    messages: request.messages.map((message): Message =>
      message.role === 'assistant' ? { ...message, tool_calls: message.tool_calls?.map(wrapCall) } : message,
    ),
  });
  return { ...turn, toolCalls: turn.toolCalls.map((call) => change(call, outOfObject)) };
}
