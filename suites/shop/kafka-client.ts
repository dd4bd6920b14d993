import type { KafkaClient } from '../../activities/index.js';
import { loadClient } from './load-client.js';

const { KafkaJS } = loadClient<{ KafkaJS: { Kafka: new (settings: object) => KafkaClient } }>(
  '@confluentinc/kafka-javascript',
  'npm run build:kafka',
);

/** Short waits: with the client's own, a trial would take 5 s to be acknowledged, and 45 s to outlive a killed consumer. */
export const BRISK_PRODUCER = { 'message.timeout.ms': 1000 };
export const BRISK_CONSUMER = {
  'auto.commit.interval.ms': 100,
  'session.timeout.ms': 3000,
  'heartbeat.interval.ms': 500,
  'fetch.error.backoff.ms': 100,
  'allow.auto.create.topics': true,
  'topic.metadata.refresh.interval.ms': 1000,
};

/** Confluent's client for the broker at `kafka://host:port`. */
export function kafkaAt(url: string, settings: object = {}): KafkaClient {
  return new KafkaJS.Kafka({
    'bootstrap.servers': new URL(url).host,
    'reconnect.backoff.max.ms': 500,
    log_level: 3,
    ...settings,
  });
}
