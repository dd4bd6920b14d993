// The soak's relay to Kafka, as a process that can be killed. `saga-chaos relay` is the one for the other ways.
import { kafkaPublisher, startRelay } from '../../activities/index.js';
import { BRISK_PRODUCER, kafkaAt } from '../../suites/shop/kafka-client.js';

const [database, url] = process.argv.slice(2) as [string, string];
const to = kafkaPublisher({ kafka: kafkaAt(url), settings: BRISK_PRODUCER });
startRelay({ database, to, timeoutMs: 1000, concurrency: 20 });
