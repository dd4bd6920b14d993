// The interceptor's connections to the services.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Agent, buildConnector } from 'undici';
import { authorityOf, isLoopback, type Address } from '../network/address.js';
import type { Upstream } from '../protocols/http/interceptor.js';
import type { Relay } from '../worker/rpc.js';

const failedDials = new WeakSet<object>();

// A local stand-in's certificate is often its own.
const [local, remote] = [buildConnector({ rejectUnauthorized: false }), buildConnector({})];

function dispatcherWith(connector: buildConnector.connector): Agent {
  return new Agent({
    // Only the caller's deadlines apply.
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: 1 << 20,
    connect: (options, callback) =>
      connector(options, (...result) => {
        if (result[0]) failedDials.add(result[0]);
        callback(...result);
      }),
  });
}

/** The other end is in `worker/hooks/http-tls.ts`. */
async function dialRelay({ port, token }: Relay): Promise<Socket> {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true });
  socket.write(token);
  await once(socket, 'readable');
  const version = socket.read(1) as Buffer | null;
  if (version) return Object.assign(socket, { alpnProtocol: version.toString() === '2' ? 'h2' : 'http/1.1' });
  socket.destroy();
  throw new Error('the worker could not connect to the service');
}

const direct = dispatcherWith((options, callback) =>
  (isLoopback(options.hostname) ? local : remote)(options, callback),
);
// Each route is an origin of its own, so connections are shared only between calls with the same TLS settings.
const relayed = dispatcherWith(({ hostname, port }, callback) => {
  dialRelay({ token: hostname, port: Number(port) }).then(
    (socket) => callback(null, socket),
    (error: Error) => callback(error, null),
  );
});

/** Whether a request failed for want of a connection, so that the service cannot have seen it. */
export function wasNeverSent(error: unknown): boolean {
  return failedDials.has(error as object);
}

const resolved = new Map<string, Promise<boolean>>();

/** A caller may look names up in a way of its own, and the interceptor would then not find its service. */
export function isFindable({ host }: Address): Promise<boolean> {
  const found = resolved.get(host) ?? lookup(host).then(Boolean, () => false);
  resolved.set(host, found);
  return found;
}

export function originOf(target: Address, secure?: boolean): string {
  return `${secure ? 'https' : 'http'}://${authorityOf(target)}`;
}

export function upstreamOf(target: Address, secure?: boolean, relay?: Relay): Upstream {
  return relay
    ? { origin: `https://${relay.token}:${relay.port}`, dispatcher: relayed }
    : { origin: originOf(target, secure), dispatcher: direct };
}
