// What is used of Confluent's client. The user hands it in, so the library loads and compiles without it.

/** librdkafka's settings, such as `{ 'linger.ms': 1 }`. */
export type KafkaSettings = Record<string, string | number | boolean>;

interface Connectable {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
}

export interface KafkaRecord {
  key?: string;
  partition?: number;
  value: Buffer;
  headers: Record<string, string>;
}

export interface KafkaProducer extends Connectable {
  send(record: { topic: string; messages: KafkaRecord[] }): Promise<{ partition: number }[]>;
}

export interface KafkaMessage {
  offset: string;
  key?: Buffer | null;
  value: Buffer | null;
  headers?: Record<string, Buffer | string | (Buffer | string)[] | undefined>;
}

export interface KafkaBatch {
  batch: { partition: number; messages: KafkaMessage[] };
  resolveOffset(offset: string): void;
}

export interface KafkaConsumer extends Connectable {
  subscribe(subscription: { topics: string[] }): Promise<void>;
  committed(
    partitions: { topic: string; partition: number }[],
    timeoutMs: number,
  ): Promise<{ offset: string | null }[]>;
  run(config: {
    partitionsConsumedConcurrently: number;
    eachBatchAutoResolve: boolean;
    eachBatch(batch: KafkaBatch): Promise<void>;
  }): Promise<void>;
}

/** A `KafkaJS.Kafka` of `@confluentinc/kafka-javascript`. */
export interface KafkaClient {
  producer(settings: object): KafkaProducer;
  consumer(settings: object): KafkaConsumer;
}

export interface KafkaOptions {
  /** It holds the brokers' addresses and your credentials. */
  kafka: KafkaClient;
  /** @default "events" */
  topic?: string;
  settings?: KafkaSettings;
}

export function checkKafka({ kafka, topic = 'events' }: KafkaOptions): string {
  if (typeof kafka?.producer !== 'function')
    throw new TypeError('kafka: expected a KafkaJS.Kafka of @confluentinc/kafka-javascript');
  if (!/^[\w.-]{1,249}$/.test(topic))
    throw new TypeError('topic: expected 1 to 249 letters, digits, dots, hyphens or underscores');
  return topic;
}
