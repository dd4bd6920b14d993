import type { Exchange } from './gateway.js';
import { errorOfStatus } from './status.js';

/** JSON in and out. A GET's body goes in the query. Unless it is `wanted`, a reply of another type reads as `null`. */
export function httpTool(
  url: URL,
  method: string,
  headers: Headers,
  body: unknown,
  wanted: boolean,
): Exchange<unknown> {
  const init: RequestInit = { method, headers };
  if (method === 'GET') {
    for (const [name, value] of Object.entries(body ?? {}))
      for (const each of [value ?? []].flat() as unknown[])
        url.searchParams.append(name, typeof each === 'string' ? each : JSON.stringify(each));
  } else if (body !== undefined) {
    headers.set('content-type', 'application/json');
    init.body = JSON.stringify(body);
  }
  return async (fetch) => {
    const response = await fetch(url, init);
    if (!response.ok) throw await errorOfStatus(response);
    const isJson = /\bjson\b/.test(response.headers.get('content-type') ?? '');
    return wanted || isJson ? (JSON.parse((await response.text()) || 'null') as unknown) : null;
  };
}
