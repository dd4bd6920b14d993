import type { Address } from '../../network/address.js';
import type { EventHandlers } from '../delivery.js';
import type { Partitions } from '../log/partitions.js';
import type { LogMessage } from '../log/publish-together.js';
import type { Reader } from './encoding.js';
import type { KafkaRecord } from './record-batch.js';

export interface KafkaOptions {
  broker: Address;
  /** Where the interceptor's clients dial. */
  advertised(): Address;
  /** Hears of traffic that could not be read. */
  fail(error: unknown): void;
}

export interface RecordOptions {
  handlers: EventHandlers;
  partitions: Partitions;
}

/** One request on its way. */
export interface Exchange extends KafkaOptions {
  version: number;
  /** Stands after the request's header. */
  request: Reader;
  /** Sends the request's buffer as it now is. The result stands after the response's header. */
  ask(): Promise<Reader>;
  /** Resolves when the client's connection has closed. */
  abandoned: () => Promise<unknown>;
}

/** Resolves to the response, which is empty if the client expects none. Nothing: its connection is cut. */
export type Api<More = object> = (exchange: Exchange & More) => Promise<Buffer | undefined>;

export const partitionName = (topic: string, index: number): string => `${topic}/${index}`;

export function messageOf(topic: string, { key, value, headers }: KafkaRecord): LogMessage {
  return {
    body: value,
    envelope: `${topic} ${key.toString()} ${JSON.stringify(headers)}`,
    label: headers.ce_type ?? topic,
    transportId: headers.ce_id,
  };
}
