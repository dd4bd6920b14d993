import type { IncomingMessage, ServerResponse } from 'node:http';
import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { structured } from '../events/binary-mode.js';
import { MOST_EVENT_BYTES } from '../events/cloud-event.js';
import type { Inbox } from './inbox.js';

/** A `node:http` listener that answers 200 once the inbox has the event, and 503 if it could not keep it. */
export function httpListener(
  inbox: Pick<Inbox, 'receive'>,
  onError: (error: unknown) => void = console.error,
): (request: IncomingMessage, response: ServerResponse) => void {
  async function answer(request: IncomingMessage): Promise<[status: number, text: string]> {
    if (request.method !== 'POST') return [405, 'POST a CloudEvent'];
    try {
      // Keeping the empty rest as a dead letter would acknowledge an event that was never seen.
      if (request.readableEnded) throw new Error('Mount httpListener ahead of any body parser');
      const chunks = request.iterator({ destroyOnReturn: false });
      const body = await getStreamAsBuffer(chunks, { maxBuffer: MOST_EVENT_BYTES });
      return [200, await inbox.receive(structured(body, request.headers))];
    } catch (error) {
      request.resume();
      if (error instanceof MaxBufferError) return [413, 'An event is at most 1 MB'];
      onError(error);
      return [503, 'The event was not kept; send it again'];
    }
  }

  return (request, response) =>
    void answer(request).then(([status, text]) =>
      response.writeHead(status, { 'content-type': 'text/plain' }).end(text),
    );
}
