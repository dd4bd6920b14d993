import { Validator } from '@cfworker/json-schema';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { activityInfo } from '@temporalio/activity';
import type { ModelReply, ModelRequest, ToolReply, ToolRequest } from '../../workflows/agent/calls.js';
import type { JsonSchema } from '../../workflows/agent/schema.js';
import { Gateway } from '../tools/gateway.js';
import type { GatewayOptions } from '../tools/gateway.js';
import { createInvoker, httpUrl } from '../tools/invoker.js';
import type { Invoker } from '../tools/invoker.js';
import type { ModelOptions } from './call-model.js';

export interface ServiceOptions {
  url: string;
  headers?: Record<string, string>;
  /** Where tools that only read go when `url` fails. */
  replica?: string;
}

export interface AgentActivitiesOptions extends GatewayOptions {
  /** By the names that agents give in `model`. The usual one is `default`. */
  models: Record<string, ModelOptions>;
  /** By the names that tools give in `service`. */
  services?: Record<string, string | ServiceOptions>;
  /** For the tools, if other code is to share its slots and breakers. */
  invoker?: Invoker;
}

/** A stream takes some hundreds of bytes for each token. */
const MODEL_BYTES_PER_TOKEN = 2000;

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
  default: (request?: ModelRequest | ToolRequest, context?: { key: string }) => Promise<unknown>;
} {
  const { models, invoker = createInvoker(options) } = options;
  const services = Object.fromEntries(
    Object.entries(options.services ?? {}).map(([name, given]): [string, ServiceOptions] => [
      name,
      typeof given === 'string' ? { url: given } : given,
    ]),
  );
  for (const { baseUrl } of Object.values(models)) httpUrl(baseUrl);
  for (const { url, replica = url } of Object.values(services)) [url, replica].forEach(httpUrl);
  const gateway = new Gateway(options);
  // On demand, so that a worker with no agents does not load the client.
  const loading = import('./call-model.js');

  async function callModel(request: ModelRequest): Promise<ModelReply> {
    const { deadlineMs, maxTokens, agent: caller } = request;
    const model = named('models', models, request.model);
    const limits = { deadlineMs, caller, maxBytes: 65_536 + MODEL_BYTES_PER_TOKEN * maxTokens };
    const reply = await gateway.attempt(
      httpUrl(model.baseUrl),
      limits,
      (await loading).modelCall(model, request),
    );
    return { ...reply, attempts: activityInfo().attempt };
  }

  async function callTool(request: ToolRequest, key?: string): Promise<ToolReply> {
    const { path = '', method, mcp, body, deadlineMs = 1500, read = false, result, agent: caller } = request;
    const { url, replica, headers } = named('services', services, request.service);
    const at = (base: string): string =>
      path ? `${base.replace(/\/$/, '')}/${path.replace(/^\//, '')}` : base;
    const data = await invoker.invoke({
      ...{
        url: at(url),
        replica: replica && at(replica),
        method,
        mcp,
        headers,
        body,
        deadlineMs,
        read,
        caller,
      },
      key: read ? undefined : key,
      schema: result && fitting(result),
    });
    return { data, attempts: activityInfo().attempt };
  }

  return {
    default(request, context) {
      if (request?.agentCall === 'model') return callModel(request);
      if (request?.agentCall === 'tool') return callTool(request, context?.key);
      return Promise.reject(
        new Error(`The activity ${activityInfo().activityType} is not registered on this worker`),
      );
    },
  };
}
