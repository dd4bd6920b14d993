import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import type { Address } from './address.js';

/** On a free port. */
export async function listen(server: Server, host = '127.0.0.1'): Promise<Address> {
  await once(server.listen(0, host), 'listening');
  return { host, port: (server.address() as AddressInfo).port };
}
