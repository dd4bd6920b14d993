import { splitter, together, type Call, type Protocol, type WireConversation } from '../protocol.js';
import { PostgresConversation } from './conversation.js';
import { readStatements } from './statements.js';

/** The codes of StartupMessage's version 3, and of SSLRequest, in their first two bytes. */
const [STARTUP, SSL_REQUEST] = [3, 1234];

/** A message is its type and its length. Those that open a connection have no type, and are short. */
function sizeOf(bytes: Buffer): number | undefined {
  if (bytes.length < 5) return undefined;
  return bytes[0] === 0 ? bytes.readUInt32BE() : 1 + bytes.readUInt32BE(1);
}

const stringsOf = (message: Buffer): string[] => message.toString('utf8', 5).split('\0', 2);

const changesRows = (text: string): boolean => readStatements(text).some(({ changes }) => changes === 'rows');

class PostgresWire implements WireConversation {
  private readonly conversation = new PostgresConversation();
  private readonly sent = splitter(sizeOf);
  private readonly received = splitter(sizeOf);
  private readonly prepared = new Map<string | undefined, string | undefined>();
  private bound?: string;
  /** How many ReadyForQuery messages are due. */
  private due = 0;
  private askedForSsl = false;
  /** The latest statement was sent with Execute, not as a simple query. */
  private extended = false;
  private database?: string;
  private pid?: number;

  get idle(): boolean {
    return this.due === 0;
  }

  request(bytes: Buffer): Call | undefined {
    const statements = this.sent(bytes).flatMap((message) => this.statementOf(message) ?? []);
    // A client asks for the server's types on each new connection, so that would be a point in some trials only.
    const own = statements.filter((text) => !/\bpg_(catalog|type)\b/.test(text) || changesRows(text));
    const calls = own.map((text) => this.conversation.request(text));
    const call = together(calls, calls[own.findIndex(changesRows)]);
    return call && this.pid ? { ...call, session: { database: this.database, pid: this.pid } } : call;
  }

  reply(bytes: Buffer): boolean {
    // The answer to SSLRequest is one byte.
    const messages = this.received(bytes.subarray(Number(this.askedForSsl)));
    this.askedForSsl = false;
    return messages.map((message) => this.hear(message)).includes(true);
  }

  private statementOf(message: Buffer): string | undefined {
    const type = message.toString('latin1', 0, 1);
    if (type === '\0') this.askedForSsl = message.readUInt16BE(4) === SSL_REQUEST;
    if (type === 'Q' || type === 'S' || (type === '\0' && !this.askedForSsl)) this.due++;
    if (type === '\0') this.database = /\0database\0([^\0]*)/.exec(message.toString())?.[1];
    if (type === 'Q' || type === 'E') this.extended = type === 'E';
    // The server ignores the Sync that was sent with a COPY's Execute, and the client sends another.
    if ((type === 'c' || type === 'f') && this.extended) this.due--;
    if (type === 'P') this.prepared.set(...(stringsOf(message) as [string, string]));
    if (type === 'B') this.bound = this.prepared.get(stringsOf(message)[1]);
    return type === 'Q' ? stringsOf(message)[0] : type === 'E' ? this.bound : undefined;
  }

  private hear(message: Buffer): boolean {
    const type = message.toString('latin1', 0, 1);
    if (type === 'C') return this.conversation.reply({ tag: stringsOf(message)[0]! });
    if (type === 'E') return this.conversation.reply({ error: true });
    if (type === 'K') this.pid = message.readInt32BE(5);
    if (type !== 'Z') return false;
    this.due = Math.max(0, this.due - 1);
    return this.conversation.reply({ status: message.toString('latin1', 5) });
  }
}

export const postgres = {
  connectionPerCall: false,
  open: () => new PostgresConversation(),
  openWire: (first): WireConversation | undefined =>
    first.length >= 8 && first.readUInt16BE() === 0 && [STARTUP, SSL_REQUEST].includes(first.readUInt16BE(4))
      ? new PostgresWire()
      : undefined,
} satisfies Protocol;
