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

export interface Protocol {
  /** A faulted call gets a connection of its own. Otherwise it is hit on the one that it shares. */
  connectionPerCall: boolean;
  open(): Conversation<never, never>;
}
