// The interceptor's connections to the services.
import { Agent, buildConnector } from 'undici';
import { isLoopback, type Address } from '../network/address.js';
import type { Upstream } from '../protocols/http/interceptor.js';

const failedDials = new WeakSet<object>();

// A local stand-in's certificate is often its own.
const [local, remote] = [buildConnector({ rejectUnauthorized: false }), buildConnector({})];

const dispatcher = new Agent({
  // Only the caller's deadlines apply.
  headersTimeout: 0,
  bodyTimeout: 0,
  connect: (options, callback) =>
    (isLoopback(options.hostname) ? local : remote)(options, (...result) => {
      if (result[0]) failedDials.add(result[0]);
      callback(...result);
    }),
});

/** Whether a request failed for want of a connection, so that the service cannot have seen it. */
export function wasNeverSent(error: unknown): boolean {
  return failedDials.has(error as object);
}

export function originOf({ host, port }: Address, secure?: boolean): string {
  return `${secure ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function upstreamOf(target: Address, secure?: boolean): Upstream {
  return { origin: originOf(target, secure), dispatcher };
}
