import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { count, emptyTrace, now, type Trace } from './trace.js';

/** Hears what a socket receives, and `null` at its end, without changing how it is read. */
export function hearBytes(socket: Readable, hear: (chunk: Buffer | null) => void): void {
  const push = socket.push.bind(socket);
  socket.push = (chunk: Buffer | null, encoding) => (hear(chunk), push(chunk, encoding));
  // A socket that was made with `onread` hands its bytes to this instead.
  const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'kBufferCb');
  const onRead = key && (Reflect.get(socket, key) as ((size: number, buffer: Uint8Array) => unknown) | null);
  if (!onRead) return;
  Reflect.set(socket, key, (size: number, buffer: Uint8Array) => {
    hear(Buffer.from(buffer.buffer, buffer.byteOffset, size));
    return onRead.call(socket, size, buffer);
  });
}

/** Watches a socket from now on, without changing how it is read. The result gives the trace so far. */
export function traceSocket(socket: Socket): () => Trace {
  const trace = emptyTrace();
  const since = now();
  // Bytes that wait behind a cork have yet to be sent.
  const writtenBefore = socket.bytesWritten - socket.writableLength;
  const closedBy = (by: 'self' | 'peer', code?: string): void =>
    void (trace.closed ??= { at: now(), by, code });

  hearBytes(socket, (chunk) => (chunk ? count(trace.received, chunk.length) : closedBy('peer')));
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
