// Reads the bytes of connections that no client's hook has claimed, so that any client of a known protocol gets faults.
import { Socket } from 'node:net';
import { hearBytes, traceSocket } from '../../network/trace-socket.js';
import { onLink, OpenCalls } from '../../protocols/open-calls.js';
import type { Protocol, WireConversation } from '../../protocols/protocol.js';
import { PROTOCOLS } from '../../protocols/protocols.js';
import { currentAttempt, likelyAttempt, type Harness } from '../attempt.js';
import type { CallInfo } from '../rpc.js';
import type { Sockets } from './sockets.js';

type Method = (this: Socket, ...args: unknown[]) => unknown;

interface Watched {
  address: string;
  link?: number;
  /** `null` once its first bytes have fitted no protocol. */
  reader?: { protocol: CallInfo['protocol']; conversation: WireConversation } | null;
  /** The socket whose replies are being read. */
  heard?: Socket;
  named?: boolean;
  open: OpenCalls;
}

function readerOf(first: Buffer): Watched['reader'] {
  for (const [protocol, reader] of Object.entries<Protocol>(PROTOCOLS)) {
    const conversation = reader.openWire?.(first);
    if (conversation) return { protocol: protocol as CallInfo['protocol'], conversation };
  }
  return null;
}

/** Returns the function that finds an open connection's socket and link by its own port. */
export function hookWire(harness: Harness, sockets: Sockets): FindLink {
  const all = new Map<Socket, Watched>();
  // TLS that starts in mid-connection has a socket of its own, on top of the first.
  const watchedOf = (socket: Socket): Watched | undefined =>
    all.get(socket) ?? all.get((socket as { _parent?: Socket })._parent!);

  sockets.onOther = (socket, address) => {
    const watched: Watched = { address, open: new OpenCalls() };
    all.set(socket, watched);
    socket.once('close', () => {
      watched.open.end('the connection closed');
      all.delete(socket);
    });
    return (link) => (watched.link = link);
  };

  /** Resolves once the harness has had its say. Returns nothing if these bytes are no point. */
  function report(socket: Socket, watched: Watched, bytes: Buffer): Promise<void> | undefined {
    if (watched.reader === undefined) watched.reader = readerOf(bytes);
    const { reader, link } = watched;
    if (reader && watched.heard !== socket)
      hearBytes((watched.heard = socket), (chunk) => chunk && watched.open.hear(reader.conversation, chunk));
    const current = currentAttempt.getStore();
    const attempt = current?.extra && !current.ended ? current : likelyAttempt();
    const wasIdle = reader?.conversation.idle;
    const call = reader?.conversation.request(bytes);
    if (attempt && (!reader || watched.address.startsWith('/')) && !watched.named) {
      watched.named = true;
      void harness.unfaulted.asEvent(watched.address);
    }
    if (!attempt || !reader || !call || link === undefined) return undefined;

    const { ref, extra } = attempt;
    return harness
      .callStarted(ref, {
        ...onLink(call, link, wasIdle === true),
        protocol: reader.protocol,
        onWire: true,
        extra,
      })
      .then((orders) => {
        if (!orders) return;
        const trace = orders.faulted ? traceSocket(socket) : undefined;
        watched.open.add((error, applied) => {
          void harness.callEnded.asEvent(ref, orders.id, error, applied);
          if (trace) void harness.callTraced.asEvent(ref, orders.id, trace());
        });
        if (socket.destroyed) watched.open.end('the connection closed');
      });
  }

  const prototype = Socket.prototype as unknown as Record<'_write' | '_writev', Method>;
  for (const name of ['_write', '_writev'] as const) {
    const write = prototype[name];
    prototype[name] = function (...args) {
      const watched = watchedOf(this);
      if (!watched) return write.apply(this, args);
      const pieces = (name === '_write' ? [{ chunk: args[0], encoding: args[1] }] : args[0]) as {
        chunk: string;
        encoding: BufferEncoding;
      }[];
      const reporting = report(
        this,
        watched,
        Buffer.concat(pieces.map(({ chunk, encoding }) => Buffer.from(chunk, encoding))),
      );
      return reporting ? void reporting.then(() => write.apply(this, args)) : write.apply(this, args);
    };
  }

  return (port) => {
    const [socket, { link } = { link: undefined }] = [...all].find(([each]) => each.localPort === port) ?? [];
    return link === undefined ? undefined : { socket: socket!, link };
  };
}

export type FindLink = (localPort?: number) => { socket: Socket; link: number } | undefined;
