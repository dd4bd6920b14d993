import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { suggestsSecret } from '../../core/secret-names.js';

/** So that a header with a new value in every call does not crowd out the others. */
const MOST_OF_A_HEADER = 200;

/** Tells once of each credential that this process sends in an HTTP header. */
export function watchCredentials(tell: (value: string) => void): void {
  const byHeader = new Map<string, Set<string>>();
  function note(name: string, given: unknown): void {
    const value = String(given);
    const told = byHeader.get(name) ?? new Set();
    if (!suggestsSecret(name) || told.has(value) || told.size >= MOST_OF_A_HEADER) return;
    byHeader.set(name, told.add(value));
    tell(value);
  }
  subscribe('undici:request:create', (message) => {
    const { headers } = (message as { request: { headers: string[] } }).request;
    for (let index = 0; index < headers.length; index += 2) note(headers[index]!, headers[index + 1]);
  });
  subscribe('http.client.request.start', (message) => {
    for (const header of Object.entries((message as { request: ClientRequest }).request.getHeaders()))
      note(...header);
  });
}
