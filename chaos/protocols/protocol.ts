import type { CallTraits } from '../core/journal.js';

export interface Call extends CallTraits {
  /** It is part of a point, so it has to be the same in every trial. */
  name: string;
}

/** Follows one connection. A client's hook hands it what is sent and what comes back. */
export interface Conversation<Request, Reply> {
  request(request: Request): Call;
  /** Hears a reply, or a part of one. Returns whether it says that a write is now final. */
  reply(reply: Reply): boolean;
}

/** Follows one connection by its bytes, which come in any pieces. */
export interface WireConversation {
  /** Every request has its reply. */
  readonly idle: boolean;
  /** The call that these bytes complete, if they do. Requests that are sent together are one call. */
  request(bytes: Buffer): Call | undefined;
  reply(bytes: Buffer): boolean;
}

/** Names of counters that are expected to run on when work is repeated. */
export const BOOKKEEPING =
  /attempt|retr(y|ies)|tries|version|revision|seq|hits|views|rate|metric|stats|calls/i;

/** Of calls that are sent together, the first that writes stands for all. */
export function together(calls: Call[]): Call | undefined {
  return calls.find(({ writes }) => writes) ?? calls[0];
}

/** Returns a function that takes bytes in any pieces, and gives the whole messages. `sizeOf` gives nothing until it can tell. */
export function splitter(sizeOf: (bytes: Buffer) => number | undefined): (bytes: Buffer) => Buffer[] {
  let unread: Buffer = Buffer.alloc(0);
  return (bytes) => {
    const messages: Buffer[] = [];
    unread = unread.length > 0 ? Buffer.concat([unread, bytes]) : Buffer.from(bytes);
    for (
      let size;
      unread.length > 0 && (size = sizeOf(unread)) && size <= unread.length;
      unread = unread.subarray(size)
    )
      messages.push(unread.subarray(0, size));
    return messages;
  };
}

export interface Protocol {
  /** A faulted call gets a connection of its own. Otherwise it is hit on the one that it shares. */
  connectionPerCall: boolean;
  /** For a client that has a hook. */
  open?(): Conversation<never, never>;
  /** For any other. It gives nothing if a connection that begins with these bytes speaks something else. */
  openWire?(first: Buffer): WireConversation | undefined;
}
