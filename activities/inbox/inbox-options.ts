import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Kysely, Transaction } from 'kysely';
import type { Cause } from '../events/cause.js';
import type { CloudEvent } from '../events/cloud-event.js';
import type { LoopOptions } from '../loop.js';
import type { CacheOptions } from './seen-cache.js';

export type Schemas = Record<string, StandardSchemaV1>;
type EventOf<Given extends Schemas> = {
  [Type in keyof Given & string]: CloudEvent<Type, StandardSchemaV1.InferOutput<Given[Type]>>;
}[keyof Given & string];

export interface InboxOptions<Tables, Given extends Schemas> extends LoopOptions {
  db: Kysely<Tables>;
  /** Processes with one name share the work. Keep it: what was applied is recorded under it. */
  consumer: string;
  /** The schema of each type's `data`: Zod, Valibot, or any other Standard Schema. */
  schemas: Given;
  /**
   * Write through `transaction`. Throw `refusal()` for a dead letter; any other error is retried. `signal` aborts
   * when the inbox has given up on this try.
   */
  handle(
    event: EventOf<Given>,
    transaction: Transaction<Tables>,
    cause: Cause,
    signal: AbortSignal,
  ): Promise<unknown>;
  /** Passes over types that have no schema, which otherwise become dead letters. @default false */
  ignoreOtherTypes?: boolean;
  /** Begins each subject at the first event that arrives, for a consumer added to a running system. @default false */
  joinMidway?: boolean;
  /** The first wait after a handler's failure. It doubles, up to 30 s. @default 500 */
  retryDelayMs?: number;
  /** How long a handler may take. @default 30 s, or twice the database's `deadlineMs` if that is longer */
  timeoutMs?: number;
  /** How many events are handled at once. @default four fifths of the database's pool, which makes 8 */
  concurrency?: number;
  /** How long the id of an applied event is kept, if it has a `subjectsequence`. @default 30 days */
  keepMs?: number;
  /** Likewise for other events, whose copies are known by their ids alone. @default Infinity */
  keepUnorderedMs?: number;
  /** A Redis that turns duplicates away before they reach Postgres. */
  cache?: CacheOptions;
}
