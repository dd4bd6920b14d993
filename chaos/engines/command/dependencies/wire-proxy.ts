import type { Socket } from 'node:net';
import { traceSocket } from '../../../network/trace-socket.js';
import { onLink, OpenCalls } from '../../../protocols/open-calls.js';
import type { Protocol, WireConversation } from '../../../protocols/protocol.js';
import { PROTOCOLS } from '../../../protocols/protocols.js';
import type { CallInfo } from '../../../worker/rpc.js';
import type { ProxyContext } from './dependency.js';
import { breakOff } from './sockets.js';

/** The first two bytes of a TLS handshake. */
const TLS = Buffer.from([0x16, 0x03]);
/** The name of a statement with no verb, which is how a pool checks a connection. */
const PING = 'query';

interface Reader {
  protocol: CallInfo['protocol'];
  conversation: WireConversation;
}

function readerOf(first: Buffer): Reader | undefined {
  for (const [protocol, reader] of Object.entries<Protocol>(PROTOCOLS)) {
    const conversation = reader.openWire?.(first);
    if (conversation) return { protocol: protocol as CallInfo['protocol'], conversation };
  }
}

/** Carries one connection of a worker over a link of its own, and reads its calls if their protocol is known. */
export async function proxyWire(
  context: ProxyContext,
  client: Socket,
  fail: (error: unknown) => void,
): Promise<void> {
  const { target, name, proxy, links, callers } = context;
  const { id: link, socket } = await links.dial(target, proxy);
  let reader: Reader | undefined;
  const open = new OpenCalls();
  let chunks = 0;

  socket.on('data', (bytes: Buffer) => {
    if (reader) open.hear(reader.conversation, bytes);
    client.write(bytes);
  });
  socket.on('close', (wasReset) => {
    open.end('the connection closed');
    if (!client.destroyed) context.lost();
    breakOff(client, wasReset);
  });
  client.on('close', () => socket.destroySoon());
  if (client.destroyed) return void socket.destroy();

  async function send(bytes: Buffer): Promise<void> {
    if (++chunks === 1 && !proxy) reader = readerOf(bytes);
    // Postgres starts TLS after its first message.
    if (chunks === 2 && TLS.equals(bytes.subarray(0, 2))) reader = undefined;
    if (!reader && !proxy && callers.busy)
      context.note(
        `Connections to ${name} got no network fault, as their protocol is not known or is encrypted. Add its address to proxies.`,
      );
    const wasIdle = reader?.conversation.idle;
    const described = reader?.conversation.request(bytes);
    if (described && described.name !== PING) {
      const { protocol } = reader!;
      const call = await callers.start({
        ...{ service: name, text: bytes.toString('latin1'), connection: client },
        describe: () => ({
          ...onLink(described, link, wasIdle!),
          protocol,
          onWire: true,
          pooled: protocol === 'postgres',
        }),
      });
      const trace = call?.faulted ? traceSocket(socket) : undefined;
      if (call)
        open.add((error, applied) => {
          call.end(error, applied);
          if (trace) call.traced(trace());
        });
      // Its worker may have been killed at this very call.
      if (socket.destroyed || client.destroyed) return open.end('the connection closed');
    }
    socket.write(bytes);
  }

  client.on('data', (bytes: Buffer) => {
    client.pause();
    send(bytes).then(() => client.resume(), fail);
  });
  client.resume();
}
