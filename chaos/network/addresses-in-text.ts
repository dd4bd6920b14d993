import { addressOf, type Address } from './address.js';

/** A URL as far as its port; or `host:port` as a whole value, or as an item of a list. */
const ADDRESS =
  /\b([a-z][a-z\d+.-]*):\/\/([^\s/@]*@)?([\w.-]+|\[[\da-f:]+\])(?::(\d+))?|(?<=^|,|\/\/\/)([\w.-]*[a-z.][\w.-]*|\[[\da-f:]+\]):(\d+)(?=$|,)/gi;
const PORTS: Record<string, number> = { http: 80, https: 443, postgres: 5432, postgresql: 5432, redis: 6379 };

export interface FoundAddress {
  target: Address;
  /** Without a driver's name, as in `postgresql+psycopg`. */
  scheme?: string;
}

function foundIn(value: string): (FoundAddress & { match: RegExpExecArray })[] {
  return [...value.matchAll(ADDRESS)].flatMap((match) => {
    const [, given, , urlHost, urlPort, bareHost, barePort] = match;
    const scheme = given?.toLowerCase().split('+')[0];
    const written = `${urlHost ?? bareHost}:${urlPort ?? barePort ?? PORTS[scheme!]}`;
    return URL.canParse(`tcp://${written}`) ? { target: addressOf(written), scheme, match } : [];
  });
}

export const addressesIn = (value: string): Address[] => foundIn(value).map(({ target }) => target);

/** Replaces the addresses in a variable's value. `change` gives nothing for one that is to stay. */
export async function replaceAddresses(
  value: string,
  change: (found: FoundAddress) => Promise<Address | undefined>,
): Promise<string> {
  let [result, from] = ['', 0];
  for (const { target, scheme, match } of foundIn(value)) {
    const address = await change({ target, scheme });
    if (!address) continue;
    const [whole, given, user = ''] = match;
    const start = given ? `${scheme === 'https' ? 'http' : given}://${user}` : '';
    result += `${value.slice(from, match.index)}${start}${address.host}:${address.port}`;
    from = match.index + whole.length;
  }
  return result + value.slice(from);
}
