export type { KafkaClient, KafkaOptions, KafkaSettings } from './client.js';
export { startKafkaConsumer } from './kafka-consumer.js';
export type { KafkaConsumerOptions } from './kafka-consumer.js';
export { kafkaPublisher } from './kafka-publisher.js';
export type { KafkaPublisherOptions } from './kafka-publisher.js';
