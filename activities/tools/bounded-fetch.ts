import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { toolError } from '../../workflows/agent/tool-failure.js';
import { reasonIn } from './sanitize.js';

/** 401 and 403 are about the deployment, and 409 is how services answer a key that is still in use. */
const PASSING = new Set([401, 403, 408, 409, 425, 429]);
const REASON_BYTES = 8192;

/** The header holds either seconds or a date. */
function retryAfterMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  // Against the server's own clock, if it gives one, since ours may differ.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const ms = /^\d+(\.\d+)?$/.test(value) ? 1000 * Number(value) : Date.parse(value) - now;
  return ms > 0 ? Math.ceil(ms) : undefined;
}

async function errorFor({ status, headers, body }: Response, inSession: boolean): Promise<Error> {
  const final = status >= 400 && status < 500 && !PASSING.has(status) && !(inSession && status === 404);
  if (final) {
    const text = body && (await getStreamAsBuffer(body, { maxBuffer: REASON_BYTES }).catch(() => ''));
    return toolError({ error: 'refused', status, reason: reasonIn(String(text)) });
  }
  // A body that is left unread keeps its socket.
  await body?.cancel().catch(() => {});
  const error = status === 429 ? 'rate-limited' : 'unavailable';
  return toolError({ error, status, retryAfterMs: retryAfterMs(headers) });
}

/**
 * A `fetch` that resolves only to a 2xx whose body has wholly arrived, before `signal` and within the cap.
 * A client that is built on it cannot hang on a stalled body, nor see an error page.
 */
export function boundedFetch(signal: AbortSignal, maxBytes: number): typeof fetch {
  return async (url, init) => {
    let response: Response;
    try {
      // A redirect would turn a POST into a GET, or take its key to another host.
      response = await fetch(url, { ...init, signal, redirect: 'manual' });
      if (response.ok) {
        const body = response.body && (await getStreamAsBuffer(response.body, { maxBuffer: maxBytes }));
        // A copy, since a Response refuses the resizable buffer that it comes in.
        return new Response(body && Buffer.from(body), response);
      }
    } catch (error) {
      if (error instanceof MaxBufferError) throw toolError({ error: 'too-large' }, `over ${maxBytes} bytes`);
      if (signal.aborted) throw toolError({ error: 'timeout' });
      throw toolError({ error: 'unreachable' }, String((error as Error).cause ?? error));
    }
    throw await errorFor(response, new Headers(init?.headers).has('mcp-session-id'));
  };
}
