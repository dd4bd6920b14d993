export type { KinesisApi, KinesisOptions } from './client.js';
export { startKinesisConsumer } from './kinesis-consumer.js';
export type { KinesisConsumerOptions } from './kinesis-consumer.js';
export { kinesisPublisher } from './kinesis-publisher.js';
export { migrateKinesis } from './migrate-kinesis.js';
