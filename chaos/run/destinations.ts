// What a suite names, and its processes may therefore reach.
import { addressOf, authorityOf, isLoopback } from '../network/address.js';
import { addressesIn } from '../network/addresses-in-text.js';
import { namedIn, type Destinations } from '../sandbox/destinations.js';
import { listeners, listenersUnder, portsOf } from '../sandbox/listeners.js';
import { publishedPorts } from '../sandbox/sandbox.js';
import type { Suite, World } from '../suite/suite.js';
import type { StoreUrls } from '../suite/contexts.js';

export function usualPorts({ databaseUrl, mysqlUrl = '', redisUrl }: StoreUrls): Destinations['usual'] {
  const urls = { 5432: databaseUrl === mysqlUrl ? '' : databaseUrl, 3306: mysqlUrl, 6379: redisUrl };
  return Object.fromEntries(Object.entries(urls).filter(([, url]) => url));
}

const textsIn = (value: unknown): string[] =>
  typeof value === 'string'
    ? [value]
    : value && typeof value === 'object'
      ? Object.values(value).flatMap(textsIn)
      : [];

/**
 * Each is a host, or a host and a port. An address in `values` counts if it is on loopback. Elsewhere it may be a
 * default that nobody has looked at, so its host has to be in `hosts` too.
 */
export function namedHosts(
  { hosts = [], webServer = [] }: Partial<Suite>,
  values: unknown,
  { proxies = {} }: Pick<World, 'proxies'> = {},
): string[] {
  const declared = hosts.map((each) => addressOf(each).host);
  const mentioned = textsIn([
    values,
    [webServer].flat().map(({ url, port }) => url ?? (port && `localhost:${port}`)),
  ])
    .flatMap(addressesIn)
    .filter(({ host }) => isLoopback(host) || declared.includes(host));
  return [...hosts, ...Object.values(proxies), ...mentioned.map(authorityOf)];
}

/** Whatever the harness has started counts as named, and so what `setup` and the web servers listen on. */
export const ownHosts = (all = listeners()): string[] =>
  portsOf(listenersUnder(process.pid, all)).map((port) => `localhost:${port}`);

export function destinationsOf(hosts: string[], usual: Destinations['usual']): Destinations {
  const all = listeners();
  return { named: namedIn([...hosts, ...ownHosts(all)]), usual, watched: portsOf(all) };
}

/** A worker's further copies have to listen where its first does, so those ports stay free in their networks. */
export function workerDestinations(hosts: string[], usual: Destinations['usual']): Destinations {
  const all = destinationsOf(hosts, usual);
  return { ...all, watched: all.watched.filter((port) => !publishedPorts.has(port)) };
}
