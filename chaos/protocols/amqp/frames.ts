// As much of AMQP 0-9-1's framing as it takes to hold a message back. amqplib does not export its codec.
import type { Socket } from 'node:net';

const [METHOD, HEADER, BODY] = [1, 2, 3];
/** A frame is its type (1 byte), channel (2), size (4), payload, and an end mark. */
const PAYLOAD_AT = 7;
const END = Buffer.of(0xce);
/** Every peer takes frames of 4,096 bytes. */
const BODY_PIECE = 4096 - 8;

const method = (classId: number, methodId: number): number => classId * 0x10000 + methodId;
export const METHODS = {
  channelClose: method(20, 40),
  consume: method(60, 20),
  publish: method(60, 40),
  return: method(60, 50),
  deliver: method(60, 60),
  get: method(60, 70),
  getOk: method(60, 71),
  ack: method(60, 80),
  reject: method(60, 90),
  nack: method(60, 120),
  confirmSelect: method(85, 10),
};
const WITH_CONTENT = [METHODS.publish, METHODS.return, METHODS.deliver, METHODS.getOk];

/** A method, with the content that follows it if it has any. */
export interface Command {
  channel: number;
  method: number;
  args: Buffer;
  header?: Buffer;
  body?: Buffer;
}

function frame(type: number, channel: number, payload: Buffer): Buffer[] {
  const start = Buffer.alloc(PAYLOAD_AT);
  start.writeUInt8(type);
  start.writeUInt16BE(channel, 1);
  start.writeUInt32BE(payload.length, 3);
  return [start, payload, END];
}

export function encode({ channel, method, args, header, body }: Command): Buffer {
  const id = Buffer.alloc(4);
  id.writeUInt32BE(method);
  const frames = frame(METHOD, channel, Buffer.concat([id, args]));
  if (header && body) {
    const sized = Buffer.from(header);
    sized.writeBigUInt64BE(BigInt(body.length), 4);
    frames.push(...frame(HEADER, channel, sized));
    for (let at = 0; at < body.length; at += BODY_PIECE)
      frames.push(...frame(BODY, channel, body.subarray(at, at + BODY_PIECE)));
  }
  return Buffer.concat(frames);
}

/** Reads whole commands from a socket. Heartbeats and the opening "AMQP" go to `other` as they are. */
export function readCommands(
  socket: Socket,
  hear: (command: Command) => void,
  other: (bytes: Buffer) => void,
): void {
  const partial = new Map<number, Command>();
  let unread = Buffer.alloc(0);

  function take(bytes: Buffer): void {
    const [type, channel, payload] = [bytes[0], bytes.readUInt16BE(1), bytes.subarray(PAYLOAD_AT, -1)];
    if (type === METHOD) {
      const command = { channel, method: payload.readUInt32BE(), args: payload.subarray(4) };
      return WITH_CONTENT.includes(command.method) ? void partial.set(channel, command) : hear(command);
    }
    const command = partial.get(channel);
    if (!command || (type !== HEADER && type !== BODY)) return other(bytes);
    if (type === HEADER) Object.assign(command, { header: payload, body: Buffer.alloc(0) });
    else command.body = Buffer.concat([command.body!, payload]);
    if (command.body!.length < command.header!.readBigUInt64BE(4)) return;
    partial.delete(channel);
    hear(command);
  }

  socket.on('data', (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length > PAYLOAD_AT) {
      const size = unread.toString('latin1', 0, 4) === 'AMQP' ? 8 : PAYLOAD_AT + unread.readUInt32BE(3) + 1;
      if (unread.length < size) return;
      take(unread.subarray(0, size));
      unread = unread.subarray(size);
    }
  });
}

/** The offset that follows `count` short strings. */
export function pastStrings(args: Buffer, offset: number, count: number): number {
  return count === 0 ? offset : pastStrings(args, offset + 1 + args[offset]!, count - 1);
}

/** The properties ahead of the message id: short strings, a table and octets. One flag each, from the top bit. */
const BEFORE_ID = ['short', 'short', 'table', 'octet', 'octet', 'short', 'short', 'short'];

export function messageId(header: Buffer): string | undefined {
  const has = (index: number): boolean => (header.readUInt16BE(12) & (0x8000 >> index)) !== 0;
  let at = 14;
  for (const [index, type] of BEFORE_ID.entries())
    if (has(index))
      at += type === 'table' ? 4 + header.readUInt32BE(at) : type === 'short' ? 1 + header[at]! : 1;
  return has(BEFORE_ID.length) ? header.toString('utf8', at + 1, pastStrings(header, at, 1)) : undefined;
}
