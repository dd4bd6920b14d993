import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { connect, TLSSocket, type SecureContext } from 'node:tls';
import { within } from '../../../core/wait.js';
import { isLoopback, type Address } from '../../../network/address.js';

/** The worker is given `http:` in place of `https:`, so TLS starts here. A local stand-in's certificate is often its own. */
export async function startTls(socket: Socket, { host }: Address, protocol: string): Promise<Socket> {
  const secured = connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: !isLoopback(host),
    ALPNProtocols: [protocol],
  }).on('error', () => {});
  await once(secured, 'secureConnect');
  // TLS 1.3 sends its tickets after the handshake, and a toxic would take them for the reply.
  await within(200, once(secured, 'session'));
  // Node loses what is written from inside that event.
  await setImmediate();
  return secured;
}

const underneath = new WeakMap<Socket, Socket>();

/** Takes the service's place in the worker's own TLS. HTTP/1.1 comes first, since more faults work on it. */
export function acceptTls(client: Socket, secureContext: SecureContext): Socket {
  const secured = new TLSSocket(client, { isServer: true, secureContext, ALPNProtocols: ['http/1.1', 'h2'] });
  underneath.set(secured, client);
  return secured;
}

/** Ends the worker's connection as the service's was ended. */
export function breakOff(client: Socket, wasReset: boolean): void {
  if (client.destroyed) return;
  if (wasReset) (underneath.get(client) ?? client).resetAndDestroy();
  else client.destroySoon();
}
