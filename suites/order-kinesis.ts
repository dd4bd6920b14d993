// It runs on an emulator, not on AWS.
import { kinesisPublisher, migrateKinesis, startKinesisConsumer } from '../activities/index.js';
import { defineSuite } from '../chaos/index.js';
import order from './order.js';
import { kinesisAt } from './shop/kinesis-client.js';
import { BRISK, eventPathOver } from './shop/library-events.js';

export default defineSuite({
  ...order,
  kinesis: { events: 2 },
  eventPath: eventPathOver({
    publisher: (url) => kinesisPublisher({ kinesis: kinesisAt(url) }),
    async consume(url, inbox, db) {
      await migrateKinesis(db);
      const kinesis = kinesisAt(url);
      startKinesisConsumer({ kinesis, db, consumer: 'notifications', inbox, leaseMs: 3000, ...BRISK });
    },
  }),
});
