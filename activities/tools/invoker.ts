import { setTimeout as sleep } from 'node:timers/promises';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { context, propagation } from '@opentelemetry/api';
import { asyncLocalStorage } from '@temporalio/activity';
import { TOOL_DEADLINE_MS } from '../../workflows/agent/calls.js';
import { parse } from '../../workflows/agent/schema.js';
import { toolFailureOf } from '../../workflows/agent/tool-failure.js';
import { httpUrl, requireWholeNumbers } from '../check-options.js';
import type { BreakerState } from './breakers.js';
import { Gateway } from './gateway.js';
import type { GatewayOptions } from './gateway.js';
import { headersOf } from './headers.js';
import { httpTool } from './http-tool.js';
import type { IsRefusal } from './mcp-errors.js';

export interface InvokerOptions extends GatewayOptions {
  /** For one attempt, to the last byte. @default 1500 */
  deadlineMs?: number;
  /** Of a reply. @default 262144 */
  maxBytes?: number;
  /** Outside an activity. In one, its retry policy decides. @default 3 */
  attempts?: number;
  /** The first wait outside an activity. It doubles, less up to half as jitter. @default 200 */
  retryDelayMs?: number;
  /**
   * Sends the active OpenTelemetry context with each tool call. Leave it off if `fetch` is instrumented, which
   * would add a second `traceparent`. @default false
   */
  propagateTrace?: boolean;
}

export interface Invocation<Result = unknown> extends Pick<InvokerOptions, 'deadlineMs' | 'maxBytes'> {
  url: string;
  /** @default 'POST' */
  method?: string;
  /** The name of a tool of the MCP server at `url`. */
  mcp?: string;
  /** Tells which of an MCP tool's errors are a final no. @default whether `_meta.refused` is true */
  isRefusal?: IsRefusal;
  body?: unknown;
  headers?: Record<string, string>;
  /** It changes nothing. @default whether the method is GET */
  read?: boolean;
  /** Sent as `Idempotency-Key`. Any call but a read needs one. */
  key?: string;
  /** Where a read goes when `url` fails. */
  replica?: string;
  /** A reply that does not fit is a failure. */
  schema?: StandardSchemaV1<unknown, Result>;
  /** Who calls. One caller gets at most half of `concurrency`. */
  caller?: string;
}

export interface Invoker {
  /** Rejects with an error that `toolFailureOf` can read. */
  invoke<Result = unknown>(invocation: Invocation<Result>): Promise<Result>;
  /** The breakers that are not closed. */
  breakers(): Record<string, BreakerState>;
}

/** A process does not sit out a longer cool-down. An activity's retry can. */
const LONGEST_WAIT_MS = 60_000;

export function createInvoker(options: InvokerOptions = {}): Invoker {
  const { deadlineMs = TOOL_DEADLINE_MS, maxBytes = 262_144, attempts = 3, retryDelayMs = 200 } = options;
  requireWholeNumbers({ deadlineMs, maxBytes, attempts, retryDelayMs });
  const gateway = new Gateway(options);

  async function ask<Result>(address: string, call: Invocation<Result>): Promise<Result> {
    const { method = 'POST', mcp, isRefusal, body, key, schema, caller } = call;
    const url = httpUrl(address);
    // An MCP tool's handler may not see the headers, so it is sent these with its arguments too.
    const meta: Record<string, string> = {};
    const headers = headersOf(call.headers);
    const sentKey = key || headers.get('idempotency-key');
    if (sentKey) meta['idempotency-key'] = sentKey;
    if (options.propagateTrace) propagation.inject(context.active(), meta);
    for (const [name, value] of Object.entries(meta)) headers.set(name, value);
    // Loaded on demand, and before the deadline starts: the SDK takes a while.
    const exchange = mcp
      ? (await import('./mcp-tool.js')).mcpTool(url, headers, { name: mcp, body, meta, isRefusal })
      : httpTool(url, method.toUpperCase(), headers, body, schema !== undefined);
    const limits = {
      deadlineMs: call.deadlineMs ?? deadlineMs,
      maxBytes: call.maxBytes ?? maxBytes,
      caller,
      credentials: Object.values(call.headers ?? {}),
    };
    return gateway.attempt(url, limits, async (fetch, signal) => {
      const data = await exchange(fetch, signal);
      return schema ? parse(schema, data) : (data as Result);
    });
  }

  async function attempt<Result>(call: Invocation<Result>, read: boolean): Promise<Result> {
    try {
      return await ask(call.url, call);
    } catch (error) {
      if (!read || !call.replica || !passing(error)) throw error;
      // A replica lags, so its "not found" is not the last word.
      return ask(call.replica, call).catch((own: unknown) => {
        throw toolFailureOf(own) ? error : own;
      });
    }
  }

  return {
    breakers: () => gateway.breakers.states(),
    async invoke(call) {
      const read = call.read ?? call.method?.toUpperCase() === 'GET';
      if (!read && !call.key)
        throw new TypeError('A retry could repeat this call. Give it a `key`, or say `read: true`');
      // One layer retries. In an activity that is Temporal, whose waits outlive the process.
      if (asyncLocalStorage.getStore()) return attempt(call, read);

      for (let tried = 1; ; tried++) {
        try {
          return await attempt(call, read);
        } catch (error) {
          const { error: kind, retryAfterMs = 0 } = toolFailureOf(error) ?? {};
          const hopeless = !passing(error) || kind === 'circuit-open' || retryAfterMs > LONGEST_WAIT_MS;
          if (hopeless || tried === attempts) throw error;
          await sleep(retryAfterMs + retryDelayMs * 2 ** (tried - 1) * (0.5 + Math.random() / 2));
        }
      }
    },
  };
}

function passing(error: unknown): boolean {
  return toolFailureOf(error) !== undefined && !(error as { nonRetryable?: boolean }).nonRetryable;
}
