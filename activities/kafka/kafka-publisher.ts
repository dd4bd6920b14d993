import { CONTENT_TYPE } from '../events/cloud-event.js';
import type { Publisher } from '../outbox/publisher.js';
import { refusal } from '../saga/refusal.js';
import { checkKafka } from './client.js';
import type { KafkaOptions, KafkaProducer } from './client.js';

/** librdkafka's error codes. */
const FATAL = -150;
const TOO_LARGE = 10;

/** The broker refuses a batch as a whole. A larger event than this goes alone, so that a refusal is its own. */
const BATCH_BYTES = 16_384;

const DEFAULTS = {
  // The Java client's, so that other producers put a key in the same partition.
  partitioner: 'murmur2_random',
  // The relay sends again what has failed, so copies must not pile up in the client during an outage.
  'message.timeout.ms': 5000,
  // The broker's default. The client's own is too low for an event of 1 MB.
  'message.max.bytes': 1_048_588,
};
const REQUIRED = { acks: -1, 'enable.idempotence': true, 'batch.size': BATCH_BYTES };

/** Publishes with the subject as the key. An event is delivered once all in-sync replicas have it. */
export function kafkaPublisher(options: KafkaOptions): Publisher {
  const topic = checkKafka(options);
  let current: { producer: KafkaProducer; connected: Promise<void> } | undefined;

  function open(): NonNullable<typeof current> {
    const producer = options.kafka.producer({ ...DEFAULTS, ...options.settings, ...REQUIRED });
    const connected = producer.connect();
    connected.catch(() => discard(producer));
    return { producer, connected };
  }

  /** An event that it has yet to send is still in the outbox, so a failure here loses nothing. */
  async function discard(producer?: KafkaProducer): Promise<void> {
    if (!producer || producer !== current?.producer) return;
    current = undefined;
    await producer.disconnect().catch(() => {});
  }

  return {
    async publish(event, signal) {
      const { producer, connected } = (current ??= open());
      await connected;
      signal.throwIfAborted();
      const value = Buffer.from(JSON.stringify(event));
      const message = { key: event.subject ?? event.id, value, headers: { 'content-type': CONTENT_TYPE } };
      try {
        await producer.send({ topic, messages: [message] });
      } catch (error) {
        const { code } = error as { code?: unknown };
        // Such a producer never sends again.
        if (code === FATAL) void discard(producer);
        if (code === TOO_LARGE && value.length > BATCH_BYTES)
          throw refusal(`The topic ${topic} takes no message of ${value.length} bytes`);
        throw error;
      }
    },
    close: () => discard(current?.producer),
  };
}
