import type { EventContext } from './contexts.js';

/** The relays and the consumer each run in a process of their own, so that they can be killed. */
export interface EventPathOptions<Config> {
  /** Starts a relay that publishes to `url`. */
  relay?(this: void, context: EventContext<Config>): unknown;
  /** How many run at once. `relay-pause` needs two. @default 1 */
  relays?: number;
  /** Starts the consumer, on the broker at `url`. With no broker, it serves HTTP and returns its own URL. */
  consumer(this: void, context: EventContext<Config>): unknown;
  /** An event's data with a value that one of the consumer's checks forbids. Without it, no value drifts. */
  invalidData?(data: unknown, event: unknown): unknown;
}
