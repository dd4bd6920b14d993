import { hash } from 'node:crypto';
import { splitter, together, type Call, type Protocol, type WireConversation } from './protocol.js';

/** What a client sends by itself. */
const HOUSEKEEPING = /^(auth|hello|select|client|info|ping|quit|readonly|command|cluster|script|config)$/;
const READS =
  /^(m?get|getrange|strlen|exists|type|p?ttl|keys|[hsz]?scan|dbsize|time|h(m?get|getall|keys|vals|len|exists)|l(range|len|index|pos)|s(members|m?ismember|card|inter|union|diff|randmember)|z((rev)?(range(by\w+)?|rank)|m?score|card|count)|x((rev)?range|read|len|info|pending)|json\.m?get|\w+_ro|(un)?watch|multi|discard)$/;

/** These answer with how much they changed. */
const COUNTS =
  /^((m|h)?setnx|renamenx|(h|x)?del|unlink|sadd|[slz]rem|s?move|copy|p?expire(at)?|persist|xack)$/;
/** These may write and yet answer with a null. */
const ANY_ANSWER = /^(eval(sha)?|fcall|getset)$/;

/** Where the RESP value that starts at `at` ends. Nothing if it has yet to arrive whole. */
export function valueEnd(bytes: Buffer, at = 0): number | undefined {
  const line = bytes.indexOf('\r\n', at);
  if (line < 0) return undefined;
  const [type, count] = [
    bytes.toString('latin1', at, at + 1),
    Number(bytes.toString('latin1', at + 1, line)),
  ];
  let end: number | undefined = line + 2;
  if ('$=!'.includes(type) && count >= 0) end += count + 2;
  const parts = '*~>'.includes(type) ? count : type === '%' ? 2 * count : 0;
  for (let part = 0; part < parts && end !== undefined; part++) end = valueEnd(bytes, end);
  return end !== undefined && end <= bytes.length ? end : undefined;
}

/** The strings in an array of them, such as a command. */
export function stringsIn(message: Buffer): Buffer[] {
  const strings: Buffer[] = [];
  for (let at = message.indexOf('\r\n') + 2; at < message.length;) {
    const end = valueEnd(message, at)!;
    strings.push(message.subarray(message.indexOf('\r\n', at) + 2, end - 2));
    at = end;
  }
  return strings;
}

export const commandHash = (words: Buffer[]): string => hash('sha1', Buffer.concat(words), 'base64');

/** Whether a write may have changed something, by how its reply starts. */
function tookEffect(command: string, reply: string): boolean {
  if (/^[-!]/.test(reply)) return false;
  if (/^(_|[$*]-1)/.test(reply)) return ANY_ANSWER.test(command);
  return reply !== ':0\r' || !COUNTS.test(command);
}

class RedisWire implements WireConversation {
  private readonly sent = splitter(valueEnd);
  private readonly received = splitter(valueEnd);
  /** For each command that awaits its reply: its name, if it writes. */
  private readonly due: (string | undefined)[] = [];
  /** Inside MULTI: whether a write is queued. */
  private queued?: boolean;

  get idle(): boolean {
    return this.due.length === 0;
  }

  request(bytes: Buffer): Call | undefined {
    const commands = this.sent(bytes).map(stringsIn);
    const call = together(commands.flatMap((words) => this.callOf(words) ?? []));
    return call && { ...call, commands: commands.map(commandHash) };
  }

  reply(bytes: Buffer): boolean {
    return this.received(bytes)
      .map((message) => {
        const start = message.toString('latin1', 0, 3);
        // A push answers no command.
        const write = start.startsWith('>') ? undefined : this.due.shift();
        return write !== undefined && tookEffect(write, start);
      })
      .includes(true);
  }

  private callOf(words: Buffer[]): Call | undefined {
    const [verb = '', key = ''] = words.slice(0, 2).map((word) => word.toString('utf8', 0, 300));
    const command = verb.toLowerCase();
    const changes = !READS.test(command) && !HOUSEKEEPING.test(command);
    const writes = command === 'exec' ? this.queued === true : changes && this.queued === undefined;
    if (this.queued !== undefined)
      this.queued = /^(exec|discard)$/.test(command) ? undefined : this.queued || changes;
    else if (command === 'multi') this.queued = false;
    const options = command === 'set' ? words.slice(3).join(' ') : '';
    this.due.push(writes ? (/\bget\b/i.test(options) ? 'getset' : command) : undefined);
    if (HOUSEKEEPING.test(command)) return undefined;
    // A script is sent by its text once, and from then on by its hash.
    if (command.startsWith('eval')) return { name: 'eval', writes, commits: writes };
    const prefix = /^[a-z_-]+(?=:)/i.exec(key)?.[0];
    return { name: prefix ? `${command} ${prefix}` : command, writes, commits: writes };
  }
}

export const redis = {
  connectionPerCall: false,
  openWire: (first): WireConversation | undefined =>
    /^\*\d+\r\n\$/.test(first.toString('latin1', 0, 16)) ? new RedisWire() : undefined,
} satisfies Protocol;
