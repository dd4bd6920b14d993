import { kafkaPublisher, startKafkaConsumer } from '../activities/index.js';
import { defineSuite } from '../chaos/index.js';
import order from './order.js';
import { BRISK_CONSUMER, BRISK_PRODUCER, kafkaAt } from './shop/kafka-client.js';
import { BRISK, eventPathOver } from './shop/library-events.js';

export default defineSuite({
  ...order,
  kafka: true,
  eventPath: eventPathOver({
    publisher: (url) => kafkaPublisher({ kafka: kafkaAt(url), settings: BRISK_PRODUCER }),
    consume: (url, inbox) =>
      startKafkaConsumer({
        kafka: kafkaAt(url),
        group: 'notifications',
        inbox,
        settings: BRISK_CONSUMER,
        ...BRISK,
      }),
  }),
});
