import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { getGlobalDispatcher } from 'undici';
import { CallError } from './call-error.js';

const ERROR_BYTES = 8192;

/**
 * The process's dispatcher, with its proxy and its TLS settings, but without its limits on the wait for a reply's
 * head and for each piece of its body. Those are five minutes by default, and would cut a longer deadline short.
 */
function patientDispatcher(): RequestInit['dispatcher'] {
  return getGlobalDispatcher().compose(
    (dispatch) => (options, handler) => dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  ) as unknown as RequestInit['dispatcher'];
}

async function bodyOf({ ok, body }: Response, maxBytes: number): Promise<Buffer | null> {
  if (!body) return null;
  // A copy, since a Response refuses the resizable buffer that it comes in.
  const reading = getStreamAsBuffer(body, { maxBuffer: ok ? maxBytes : ERROR_BYTES }).then((bytes) =>
    Buffer.from(bytes),
  );
  // An error's status stands, whatever becomes of its body.
  return ok ? reading : reading.catch(() => null);
}

/**
 * A `fetch` that resolves only once the body has wholly arrived, before `signal` and within the cap.
 * A client that is built on it cannot hang on a stalled body.
 */
export function boundedFetch(signal: AbortSignal, maxBytes: number): typeof fetch {
  return async (url, init) => {
    try {
      // A redirect would turn a POST into a GET, or take its key to another host.
      const response = await fetch(url, {
        ...init,
        signal,
        redirect: 'manual',
        dispatcher: patientDispatcher(),
      });
      return new Response(await bodyOf(response, maxBytes), response);
    } catch (error) {
      if (error instanceof MaxBufferError)
        throw new CallError({ error: 'too-large' }, `over ${maxBytes} bytes`);
      if (signal.aborted) throw new CallError({ error: 'timeout' });
      throw new CallError({ error: 'unreachable' }, String((error as Error).cause ?? error));
    }
  };
}
