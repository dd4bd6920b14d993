import { CAN, Fields, HEADER, packetSize } from '../../network/mysql-packets.js';
import { splitter, together, type Call, type Protocol, type WireConversation } from '../protocol.js';
import { MysqlConversation } from './conversation.js';
import { loggedIn, onePacket, prepared, results, rows, type Answer, type Reply } from './replies.js';

const [QUIT, QUERY, FIELD_LIST, STATISTICS, CHANGE_USER] = [0x01, 0x03, 0x04, 0x09, 0x11];
const [PREPARE, EXECUTE, LONG_DATA, CLOSE, FETCH] = [0x16, 0x17, 0x18, 0x19, 0x1c];

/** By type, the sizes of the values that do not start with their length. */
const FIXED_SIZES: Record<number, number> = { 1: 1, 2: 2, 3: 4, 4: 4, 5: 8, 8: 8, 9: 4, 13: 2 };

/** A query may start with named values, such as the id of a trace. */
function skipAttributes(fields: Fields): void {
  const [count] = [fields.count(), fields.count()];
  if (count === 0) return;
  const [nulls] = [fields.bytes(Math.ceil(count / 8)), fields.bytes(1)];
  const types = Array.from(
    { length: count },
    () => [fields.integer(2) % 256, fields.bytes(fields.count())] as const,
  );
  for (const [index, [type]] of types.entries())
    if (!(nulls[index >> 3]! & (1 << (index % 8)))) fields.bytes(FIXED_SIZES[type] ?? fields.count());
}

class MysqlWire implements WireConversation {
  private readonly conversation = new MysqlConversation();
  private readonly sent = splitter(packetSize);
  private readonly received = splitter(packetSize);
  private readonly statements = new Map<number | undefined, string>();
  private readonly due: { reply: Reply; hear(answer: Answer): boolean }[] = [];

  constructor(private readonly capabilities: number) {
    this.expect(loggedIn());
  }

  get idle(): boolean {
    return this.due.length === 0;
  }

  request(bytes: Buffer): Call | undefined {
    // Only a command has the sequence number zero. The other packets are part of logging in, or of a file.
    const commands = this.sent(bytes).filter((packet) => packet[HEADER - 1] === 0);
    return together(commands.flatMap((packet) => this.callOf(new Fields(packet.subarray(HEADER))) ?? []));
  }

  reply(bytes: Buffer): boolean {
    return this.received(bytes)
      .map((packet) => {
        const step = this.due[0]?.reply.next(packet.subarray(HEADER));
        return step?.done === true && this.due.shift()!.hear(step.value);
      })
      .includes(true);
  }

  private expect(
    reply: Reply,
    hear = (answer: Answer): boolean => this.conversation.hear(answer),
  ): undefined {
    reply.next();
    this.due.push({ reply, hear });
  }

  private callOf(fields: Fields): Call | undefined {
    const withEof = !(this.capabilities & CAN.doWithoutEof);
    const run = (text = ''): Call | undefined => {
      const { call, hear } = this.conversation.request(text);
      this.expect(results(withEof), hear);
      return call;
    };
    switch (fields.integer(1)) {
      case QUERY:
        if (this.capabilities & CAN.queryAttributes) skipAttributes(fields);
        return run(fields.bytes().toString());
      case EXECUTE:
        return run(this.statements.get(fields.integer(4)));
      case PREPARE:
        return this.expect(
          prepared(withEof),
          ({ statement }) => !this.statements.set(statement, fields.bytes().toString()),
        );
      case CLOSE:
        return void this.statements.delete(fields.integer(4));
      case QUIT:
      case LONG_DATA:
        return undefined;
      case FETCH:
      case FIELD_LIST:
        return this.expect(rows());
      case CHANGE_USER:
        return this.expect(loggedIn());
      case STATISTICS:
        return this.expect(onePacket(), () => false);
      default:
        return this.expect(onePacket());
    }
  }
}

/** A client's first packet answers the server's greeting. After its capabilities, a size and a charset, it has zeros. */
function openWire(first: Buffer): WireConversation | undefined {
  if (first.length <= 36 || first[HEADER - 1] !== 1 || first.subarray(13, 32).some(Boolean)) return undefined;
  const capabilities = first.readInt32LE(HEADER);
  const isReadable = capabilities & CAN.protocol41 && !(capabilities & (CAN.tls | CAN.compress | CAN.zstd));
  return isReadable ? new MysqlWire(capabilities) : undefined;
}

export const mysql = { connectionPerCall: false, openWire } satisfies Protocol;
