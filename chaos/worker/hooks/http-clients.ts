// A call to a host that has a stand-in is handed a plain connection to the harness, so that host is never looked up.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { Address } from '../../network/address.js';
import { standInAddress, type StandInRoutes } from '../../network/stand-in-name.js';
import { copiesOf } from './copies-of.js';
import { opacityOf, type StartCall } from './http-call.js';
import { hookMail } from './mail.js';
import { hookHttp } from './node-http.js';
import type { Sockets } from './sockets.js';
import { hookUndici } from './undici.js';

/** What a client may ask of a secure socket. */
const SECURE = { encrypted: true, authorized: true, getPeerCertificate: () => ({}) };

async function dial(address: Address): Promise<Socket> {
  const socket = connect({ ...address, noDelay: true });
  await once(socket, 'connect');
  return socket;
}

/**
 * Hooks the process's HTTP clients. `startCall` reports the calls of trials. Any other call to a host with a stand-in,
 * such as one that the process makes as it starts, goes straight to that.
 */
export function hookHttpClients(
  from: string,
  sockets: Sockets,
  routes: StandInRoutes,
  startCall?: StartCall,
): void {
  const start: StartCall = (request) => {
    const secure = request.tls !== undefined;
    const address = standInAddress(routes, request.target, secure);
    // A stand-in speaks no other protocol, so an upgrade is refused like any call to an undeclared host.
    if (!address || opacityOf(request) === 'upgrade') return startCall?.(request);
    sockets.admit(address);
    return Promise.resolve(startCall?.({ ...request, standIn: true })).then((call) => {
      let socket: Socket | undefined;
      return {
        diverted: true,
        async dial() {
          socket = await (call?.dial() ?? dial(address));
          return Object.assign(socket, secure && SECURE);
        },
        answered: (status) => call?.answered(status),
        end: (error) => (call ? call.end(error) : void setImmediate(() => socket?.destroy())),
      };
    });
  };
  hookHttp(start);
  if (Object.keys(routes.ports).length > 0) hookMail(sockets, routes);
  for (const copy of copiesOf<Parameters<typeof hookUndici>[0]>('undici', from)) hookUndici(copy, start);
}
