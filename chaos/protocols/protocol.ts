import type { CallTraits } from '../core/observation.js';

export interface Call extends CallTraits {
  /** It is part of a point, so it has to be the same in every trial. */
  name: string;
  /** The segments of its path that may be secrets. */
  opaqueSegments?: string[];
  /** It can commit nothing, whatever it calls, as it runs inside a transaction. */
  inTransaction?: boolean;
  /** The Postgres session that it runs in, as the server named that. */
  session?: { database?: string; pid: number };
  /** A hash of each Redis command in it. */
  commands?: string[];
  /** The link on which it queues behind another call. It gets no fault, as that would hit the other too. */
  queuedOn?: number;
  /** It comes from one of a crowd of extra callers, whose calls are in no journal. */
  extra?: boolean;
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

/** Calls that are sent together are one. The first that writes gives it its name, or else `lead` does. */
export function together(calls: Call[], lead = calls[0]): Call | undefined {
  const named = calls.find(({ writes }) => writes) ?? lead;
  const commits = calls.some(({ commits }) => commits);
  return (
    named && {
      ...named,
      commits,
      inTransaction: calls.every(({ inTransaction }) => inTransaction) || undefined,
    }
  );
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
