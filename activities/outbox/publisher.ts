import type { CloudEvent } from '../events/cloud-event.js';

/** The relay's adapter to a transport. */
export interface Publisher {
  /**
   * Resolves once the receiver has the event for good. Throw `refusal()` if it never will take it; after any
   * other error it is sent again. `signal` aborts when the relay has given up on this try.
   */
  publish(event: CloudEvent, signal: AbortSignal): Promise<unknown>;
  /** Called when the relay stops. */
  close?(): unknown;
}
