import type { Address } from './address.js';

type Options = Partial<Address> & { path?: string | null };

/** A socket's `connect` takes options, a port and a host, or a path, and inside Node an array of those. */
export function connectOptions(given: unknown[]): [Options, ...unknown[]] {
  const args = Array.isArray(given[0]) ? (given[0] as unknown[]) : given;
  const [first, second] = args;
  const listener = args.filter((arg) => typeof arg === 'function');
  if (typeof first === 'object') return [first as Options, ...listener];
  if (Number.isNaN(Number(first))) return [{ path: first as string }, ...listener];
  return [{ port: Number(first), host: typeof second === 'string' ? second : undefined }, ...listener];
}
