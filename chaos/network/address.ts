import { BlockList, isIP } from 'node:net';

export interface Address {
  host: string;
  port: number;
}

/** From a URL, or from `host:port`. */
export function addressOf(given: URL | string): Address {
  const { hostname, port, protocol } = typeof given === 'string' ? new URL(`tcp://${given}`) : given;
  return {
    host: hostname.replace(/^\[|\]$/g, '').toLowerCase(),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

export function authorityOf({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  return (
    host === 'localhost' ||
    // Asked for each call, and the list's check shows in profiles.
    host === '127.0.0.1' ||
    (isIP(host) !== 0 && LOOPBACK.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4'))
  );
}
