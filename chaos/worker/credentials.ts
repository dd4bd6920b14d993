import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { MOST_SECRETS, SECRET_NAME } from '../run/secrets.js';

/** Tells of each credential that this process sends in an HTTP header, once. */
export function watchCredentials(tell: (value: string) => void): void {
  const told = new Set<string>();
  function note(name: string, given: unknown): void {
    const value = String(given);
    if (!SECRET_NAME.test(name) || told.has(value) || told.size >= MOST_SECRETS) return;
    told.add(value);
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
