import { once } from 'node:events';
import type { Socket } from 'node:net';
import { isLoopback, type Address } from '../../../network/address.js';
import { MAIL_PORTS } from '../../../protocols/smtp.js';
import type { Authority } from '../../../sandbox/authority.js';
import { findNamed, hostsEntry, portsFor, type Destinations } from '../../../sandbox/destinations.js';
import { logIn } from '../../../sandbox/log-in.js';
import { Resolver } from '../../../sandbox/resolver.js';
import type { Confinement, SandboxNetwork } from '../../../sandbox/sandbox.js';
import { refuse } from '../../../sandbox/splice.js';
import type { Dependencies } from './dependencies.js';
import type { Refusals } from './refusals.js';
import { acceptTls } from './sockets.js';

/** What all copies of a confined worker share. */
export interface Confined {
  confinement: Confinement;
  authority: Authority;
  destinations: Destinations;
}

/** One copy's own. */
export interface Copy {
  temporal: { ports: number[]; accept(client: Socket): void };
  dependencies: Dependencies;
  refusals: Refusals;
  /** The port that it is told to listen on. */
  port: number;
  /** One copy's ports are opened outside too, since the suite may call an API that the worker serves. */
  publishes: boolean;
}

const HTTPS_PORT = 443;
const TLS_HANDSHAKE = 0x16;

/** Leads each address to Temporal, to a store, to a stand-in, to a service that the suite names, or to a refusal. */
export async function workerNetwork(
  { confinement, authority, destinations }: Confined,
  { temporal, dependencies, refusals, port, publishes }: Copy,
): Promise<SandboxNetwork> {
  const usual = await dependencies.rerouteStores(destinations.usual);

  /** A stand-in takes HTTP and HTTPS on any port but those for mail, so the first byte has to tell which this is. */
  async function play(client: Socket, target: Address): Promise<void> {
    if (MAIL_PORTS.includes(target.port)) return dependencies.accept({ target }, client);
    await once(client, 'readable');
    const first = client.read() as Buffer | null;
    if (!first) return void client.destroy();
    client.unshift(first);
    if (first[0] !== TLS_HANDSHAKE) return dependencies.accept({ target, scheme: 'http' }, client);
    dependencies.accept({ target, scheme: 'https' }, acceptTls(client, authority.contextFor(target.host)));
  }

  function accept(client: Socket, address: Address): void {
    const { host, port } = address;
    refusals.connected(host);
    if (temporal.ports.includes(port)) return temporal.accept(client);
    if (isLoopback(host) && dependencies.acceptAt(port, client)) return;
    if (!usual[port] && dependencies.standInFor({ target: address, scheme: 'http' }))
      return void play(client, address).catch(() => client.destroy());
    const target = findNamed(destinations.named, address);
    if (target && port === HTTPS_PORT && !isLoopback(host))
      dependencies.accept({ target, scheme: 'https' }, acceptTls(client, authority.contextFor(host)));
    else if (target) dependencies.accept({ target }, client);
    else if (usual[port]) logIn(client, usual[port]);
    else {
      refusals.add(hostsEntry(address));
      refuse(client);
    }
  }

  return {
    ...{ confinement, publishes, accept },
    resolver: new Resolver(),
    lookedUp(name) {
      refusals.lookedUp(name);
      return [...MAIL_PORTS, ...dependencies.standInPorts(name)];
    },
    ports: [
      ...temporal.ports,
      ...dependencies.listening,
      ...dependencies.standInPorts('localhost'),
      ...portsFor(destinations, port),
    ],
  };
}
