import { Validator } from '@cfworker/json-schema';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { activityInfo } from '@temporalio/activity';
import { TOOL_DEADLINE_MS } from '../../workflows/agent/calls.js';
import type { ModelReply, ModelRequest, ToolReply, ToolRequest } from '../../workflows/agent/calls.js';
import type { JsonSchema } from '../../workflows/agent/schema.js';
import { httpUrl } from '../check-options.js';
import type { Cause } from '../events/cause.js';
import { Gateway } from '../tools/gateway.js';
import type { GatewayOptions } from '../tools/gateway.js';
import { createInvoker } from '../tools/invoker.js';
import type { InvokerOptions } from '../tools/invoker.js';
import type { IsRefusal } from '../tools/mcp-errors.js';
import { modelCaller } from './model-caller.js';
import type { ModelOptions } from './model-api.js';

export interface ServiceOptions {
  url: string;
  headers?: Record<string, string>;
  /** Where tools that only read go when `url` fails. */
  replica?: string;
  /** Tells which of an MCP server's errors are a final no. @default whether `_meta.refused` is true */
  isRefusal?: IsRefusal;
}

/** A tool's call that has had its effect. `tool` is `undo` for an agent's compensation. */
export interface Write {
  agent: string;
  tool: string;
  body: unknown;
  result: unknown;
}

export interface AgentActivitiesOptions extends GatewayOptions, Pick<InvokerOptions, 'propagateTrace'> {
  /** By the names that agents give in `model`. The usual one is `default`. */
  models: Record<string, ModelOptions>;
  /** By the names that tools give in `service`. */
  services?: Record<string, string | ServiceOptions>;
  /** Records an effect in your own tables and outbox. It is part of the tool's activity, and is retried with it. */
  afterWrite?(write: Write, cause: Cause): Promise<unknown>;
}

function fitting(schema: JsonSchema): StandardSchemaV1 {
  const validator = new Validator(schema, '2020-12');
  const validate = (value: unknown): StandardSchemaV1.Result<unknown> => {
    const { valid, errors } = validator.validate(value);
    return valid ? { value } : { issues: errors.map(({ error }) => ({ message: error })) };
  };
  return { '~standard': { version: 1, vendor: 'saga-chaos', validate } };
}

function named<T>(key: string, all: Record<string, T>, name: string): T {
  if (Object.hasOwn(all, name)) return all[name]!;
  throw new Error(
    `agentActivities has no "${name}" in its ${key}, only: ${Object.keys(all).join(', ') || 'none'}`,
  );
}

/**
 * The activities of all agents; register them on the workflow's worker. Temporal gives `default` each activity
 * that has no function of its own, so histories show `pay.model` and `pay.charge`, and a new agent needs no change here.
 */
export function agentActivities(options: AgentActivitiesOptions): {
  default: (request?: ModelRequest | ToolRequest, context?: Cause) => Promise<unknown>;
} {
  const gateway = new Gateway(options);
  const models = Object.fromEntries(
    Object.entries(options.models).map(([name, model]) => [name, modelCaller(model, gateway)]),
  );
  const invoker = createInvoker(options);
  const services = Object.fromEntries(
    Object.entries(options.services ?? {}).map(([name, given]): [string, ServiceOptions] => [
      name,
      typeof given === 'string' ? { url: given } : given,
    ]),
  );
  for (const { url, replica = url } of Object.values(services)) [url, replica].forEach(httpUrl);

  async function callModel(request: ModelRequest): Promise<ModelReply> {
    const reply = await named('models', models, request.model)(request);
    return { ...reply, attempts: activityInfo().attempt };
  }

  async function callTool(request: ToolRequest, cause: Cause): Promise<ToolReply> {
    const {
      path = '',
      method,
      mcp,
      body,
      deadlineMs = TOOL_DEADLINE_MS,
      read = false,
      result,
      agent: caller,
    } = request;
    const { url, replica, headers, isRefusal } = named('services', services, request.service);
    const at = (base: string): string =>
      path ? `${base.replace(/\/$/, '')}/${path.replace(/^\//, '')}` : base;
    const data = await invoker.invoke({
      url: at(url),
      replica: replica && at(replica),
      method,
      mcp,
      isRefusal,
      headers,
      body,
      deadlineMs,
      read,
      caller,
      key: read ? undefined : cause.key,
      schema: result && fitting(result),
    });
    const { activityType, attempt } = activityInfo();
    const tool = activityType.slice(caller.length + 1);
    if (!read) await options.afterWrite?.({ agent: caller, tool, body, result: data }, cause);
    return { data, attempts: attempt };
  }

  return {
    default(request, context) {
      if (request?.agentCall === 'model') return callModel(request);
      if (request?.agentCall === 'tool') return callTool(request, context!);
      // In the SDK's own words, by which tools know this mistake.
      return Promise.reject(
        new Error(`Activity function ${activityInfo().activityType} is not registered on this Worker`),
      );
    },
  };
}
