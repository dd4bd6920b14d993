import { addressOf, isLoopback, type Address } from '../network/address.js';
import { unique } from '../core/unique.js';

/** Where the connections of a suite's processes may lead. It is plain data. */
export interface Destinations {
  /** What the suite names. With no port, all of a host's are meant. */
  named: { host: string; port?: number }[];
  /** The URLs of the harness's servers, by the port on which such a server is usually found, under any name. */
  usual: Record<number, string>;
  /** Further ports to listen on, so that a connection to one is at least refused by name. */
  watched: number[];
}

export const TEMPORAL_PORT = 7233;
const WEB_PORTS = [80, 443];

const isSameHost = (one: string, other: string): boolean =>
  one === other || (isLoopback(one) && isLoopback(other));

/** From entries such as the suite's `hosts`. A host that is not loopback is named on the web's ports too. */
export function namedIn(hosts: string[]): Destinations['named'] {
  return hosts.flatMap((entry) => {
    const { host, port } = addressOf(entry);
    const given = /:\d+$/.test(entry) ? [port] : [];
    if (isLoopback(host)) return { host, port: given[0] };
    return [...given, ...WEB_PORTS].map((each) => ({ host, port: each }));
  });
}

/** The address as the suite names it, if it does. */
export function findNamed(named: Destinations['named'], { host, port }: Address): Address | undefined {
  const found = named.find((each) => isSameHost(each.host, host) && (each.port ?? port) === port);
  return found && { host: found.host, port };
}

/** A port on loopback at which nothing listens outside is left alone, as the command may be meant to listen there. */
export function portsFor({ named, usual, watched }: Destinations, own?: number): number[] {
  const remote = named.flatMap(({ host, port }) => (port && !isLoopback(host) ? port : []));
  return unique([...WEB_PORTS, ...remote, ...Object.keys(usual).map(Number), ...watched]).filter(
    (port) => port !== own,
  );
}

/** As it would be written in the suite's `hosts`. */
export const hostsEntry = ({ host, port }: Address): string =>
  WEB_PORTS.includes(port) && !isLoopback(host) ? host : `${host}:${port}`;

export const remedyFor = (entry: string): string =>
  `If that is safe to call thousands of times, add this to the suite:  hosts: ['${entry}']`;
