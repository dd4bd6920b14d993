import { matchesAny } from '../core/wildcard.js';
import { isLoopback, type Address } from './address.js';

/** Which addresses have a stand-in, as plain data for another process. */
export interface StandInRoutes {
  /** By their keys: the loopback ports on which they take, in plain HTTP, the calls that belong to no trial. */
  ports: Record<string, Record<'http' | 'https', number>>;
  /** The suite's `hosts`. */
  real: string[];
}

/** The key of `standIns` that covers an address. The most exact one wins, and `*` stands neither for this machine nor for a `real` host. */
export function standInName(
  names: string[],
  { host, port }: Address,
  real: string[] = [],
): string | undefined {
  const spellings = isLoopback(host) ? ['localhost', '127.0.0.1'] : [host.toLowerCase()];
  const forms = [...spellings.map((each) => `${each}:${port}`), ...spellings];
  const exact = forms.find((form) => names.includes(form));
  if (exact !== undefined || isLoopback(host) || forms.some((form) => real.includes(form))) return exact;
  return names
    .filter((name) => name.includes('*') && forms.some((form) => matchesAny(name, form)))
    .sort((a, b) => b.length - a.length)[0];
}

/** For a host that was refused, as it would be written in `hosts`. */
export const standInRemedy = (entry: string): string =>
  `If that is an HTTP API or a mail server, have it played by adding this to the suite:  standIns: { '${entry}': true }`;

/** Where a call that belongs to no trial goes, if its address has a stand-in. */
export function standInAddress(
  { ports, real }: StandInRoutes,
  target: Address,
  secure: boolean,
): Address | undefined {
  const name = standInName(Object.keys(ports), target, real);
  return name === undefined ? name : { host: '127.0.0.1', port: ports[name]![secure ? 'https' : 'http'] };
}
