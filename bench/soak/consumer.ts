// The soak's consumer, as a process that can be killed. It notes each event that it applies.
import { createServer } from 'node:http';
import { sql } from 'kysely';
import { z } from 'zod';
import {
  createDatabase,
  httpListener,
  startInbox,
  startKafkaConsumer,
  startRabbitConsumer,
} from '../../activities/index.js';

const [connectionString, from] = process.argv.slice(2) as [string, string];
const inbox = startInbox({
  db: createDatabase({ connectionString }),
  consumer: 'soak',
  schemas: { counted: z.object({ number: z.int() }) },
  handle: ({ subject, data }, transaction) =>
    sql`insert into applied (subject, number) values (${subject}, ${data.number})`.execute(transaction),
});
if (from.startsWith('amqp')) startRabbitConsumer({ url: from, queue: 'soak', inbox, intervalMs: 200 });
else if (from.startsWith('kafka')) {
  // Only this way needs Confluent's client.
  const { BRISK_CONSUMER, kafkaAt } = await import('../../suites/shop/kafka-client.js');
  startKafkaConsumer({
    kafka: kafkaAt(from),
    group: 'soak',
    inbox,
    intervalMs: 200,
    settings: BRISK_CONSUMER,
  });
} else createServer(httpListener(inbox)).listen(Number(new URL(from).port), '127.0.0.1');
