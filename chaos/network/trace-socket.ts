import type { Socket } from 'node:net';
import { count, emptyTrace, now, type Trace } from './trace.js';

/** Watches a socket from now on, without changing how it is read. The result gives the trace so far. */
export function traceSocket(socket: Socket): () => Trace {
  const trace = emptyTrace();
  const since = now();
  // Bytes that wait behind a cork have yet to be sent.
  const writtenBefore = socket.bytesWritten - socket.writableLength;
  const closedBy = (by: 'self' | 'peer', code?: string): void =>
    void (trace.closed ??= { at: now(), by, code });

  const push = socket.push.bind(socket);
  socket.push = (chunk: Buffer | null, encoding) => {
    if (chunk) count(trace.received, chunk.length);
    else closedBy('peer');
    return push(chunk, encoding);
  };
  socket.prependListener(
    'error',
    ({ code, syscall }: NodeJS.ErrnoException) => syscall && closedBy('peer', code),
  );
  socket.prependListener('close', () => closedBy('self'));

  return () => ({
    ...trace,
    sent: { bytes: socket.bytesWritten - writtenBefore, chunks: 1, firstAt: since },
  });
}
