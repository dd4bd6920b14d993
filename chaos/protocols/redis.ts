import {
  BOOKKEEPING,
  splitter,
  together,
  type Call,
  type Protocol,
  type WireConversation,
} from './protocol.js';

/** What a client sends by itself. */
const HOUSEKEEPING = /^(auth|hello|select|client|info|ping|quit|readonly|command|cluster|script|config)$/;
const READS =
  /^(m?get|getrange|strlen|exists|type|p?ttl|keys|[hsz]?scan|dbsize|time|h(m?get|getall|keys|vals|len|exists)|l(range|len|index|pos)|s(members|m?ismember|card|inter|union|diff|randmember)|z((rev)?(range(by\w+)?|rank)|m?score|card|count)|x((rev)?range|read|len|info|pending)|json\.m?get|\w+_ro|(un)?watch|multi|discard)$/;

/** A plain INCR is mostly an id or a rate limit. */
const INCREMENTS = /^(decr|(h?incr|decr)by(float)?)$/;

/** Where the RESP value that starts at `at` ends. Nothing if it has yet to arrive whole. */
function valueEnd(bytes: Buffer, at = 0): number | undefined {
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

class RedisWire implements WireConversation {
  private readonly sent = splitter(valueEnd);
  private readonly received = splitter(valueEnd);
  /** For each command that awaits its reply, whether it writes. */
  private readonly due: boolean[] = [];
  /** Inside MULTI: whether a write is queued. */
  private queued?: boolean;

  get idle(): boolean {
    return this.due.length === 0;
  }

  request(bytes: Buffer): Call | undefined {
    return together(this.sent(bytes).flatMap((message) => this.callOf(message) ?? []));
  }

  reply(bytes: Buffer): boolean {
    const replies = this.received(bytes).map((message) => message.toString('latin1', 0, 3));
    // An error or a null changed nothing. A push answers no command.
    return replies
      .map(
        (start) =>
          !start.startsWith('>') && this.due.shift() && !/^([-!_]|.-1)/.test(start.replace(/^:-/, ':')),
      )
      .includes(true);
  }

  private callOf(message: Buffer): Call | undefined {
    const [, , verb = '', , key = ''] = message.toString('utf8', 0, 300).split('\r\n');
    const command = verb.toLowerCase();
    const changes = !READS.test(command) && !HOUSEKEEPING.test(command);
    const writes = command === 'exec' ? this.queued === true : changes && this.queued === undefined;
    if (this.queued !== undefined)
      this.queued = /^(exec|discard)$/.test(command) ? undefined : this.queued || changes;
    else if (command === 'multi') this.queued = false;
    this.due.push(writes);
    if (HOUSEKEEPING.test(command)) return undefined;
    // A script is sent by its text once, and from then on by its hash.
    if (command.startsWith('eval')) return { name: 'eval', writes, commits: writes };
    const prefix = /^[a-z_-]+(?=:)/i.exec(key)?.[0];
    const name = prefix ? `${command} ${prefix}` : command;
    const adds = writes && INCREMENTS.test(command) && !BOOKKEEPING.test(key);
    return { name, writes, commits: writes, increments: adds ? [name] : undefined };
  }
}

export const redis = {
  connectionPerCall: false,
  openWire: (first): WireConversation | undefined =>
    /^\*\d+\r\n\$/.test(first.toString('latin1', 0, 16)) ? new RedisWire() : undefined,
} satisfies Protocol;
