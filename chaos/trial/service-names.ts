import { addressOf, type Address } from '../network/address.js';

/** Keys that say nothing of the service whose URL they hold. */
const BLAND = /^(url|baseUrl|default)$/i;

/** Names a service by the key under which the suite's settings hold its URL, since its port changes with each run. */
export function serviceNames(settings: object): (target: Address) => string {
  const names = new Map<string, string>();
  const text = ({ host, port }: Address): string => `${host}:${port}`;
  function visit(value: unknown, name?: string): void {
    const url = typeof value === 'string' && /^https?:/.test(value) && URL.parse(value);
    if (url && name) names.set(text(addressOf(url)), name);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, inner] of Object.entries(value)) visit(inner, BLAND.test(key) ? name : key);
  }
  visit(settings);
  return (target) => names.get(text(target)) ?? text(target);
}
