import { CONTENT_TYPE } from '../events/cloud-event.js';
import type { Publisher } from '../outbox/publisher.js';
import { refusal } from '../saga/refusal.js';
import { codeOf, isFatal, onFatal, TOO_LARGE } from './client-errors.js';
import { checkKafka } from './client.js';
import type { KafkaOptions, KafkaProducer } from './client.js';
import { CompactionCheck } from './compaction.js';

export interface KafkaPublisherOptions extends KafkaOptions {
  /** Whether to refuse a compacted topic. To find out, each new producer sends one event again with no key. @default true */
  checkCompaction?: boolean;
}

interface Session {
  producer: KafkaProducer;
  connected: Promise<void>;
  compaction?: CompactionCheck;
  /** Why the producer has failed for good. */
  fatal?: string;
}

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
export function kafkaPublisher(options: KafkaPublisherOptions): Publisher {
  const topic = checkKafka(options);
  const { checkCompaction = true } = options;
  let current: Session | undefined;

  function open(): Session {
    const producer = options.kafka.producer({ ...DEFAULTS, ...options.settings, ...REQUIRED });
    const session: Session = {
      producer,
      connected: producer.connect().then(() => onFatal(producer, (cause) => (session.fatal = cause))),
      compaction: checkCompaction ? new CompactionCheck(producer, topic) : undefined,
    };
    session.connected.catch(() => discard(session));
    return session;
  }

  /** An event that it has yet to send is still in the outbox, so a failure here loses nothing. */
  async function discard(session?: Session): Promise<void> {
    if (!session || session !== current) return;
    current = undefined;
    await session.producer.disconnect().catch(() => {});
  }

  return {
    async publish(event, signal) {
      const session = (current ??= open());
      const { producer, connected, compaction } = session;
      await connected;
      const value = Buffer.from(JSON.stringify(event));
      const record = { key: event.subject ?? event.id, value, headers: { 'content-type': CONTENT_TYPE } };
      try {
        await compaction?.beforeSending();
        signal.throwIfAborted();
        // The client changes the record that it is given.
        const [sent] = await producer.send({ topic, messages: [{ ...record }] });
        await compaction?.afterSending(record, sent!.partition);
      } catch (cause) {
        if (session.fatal || isFatal(cause)) {
          void discard(session);
          const why = session.fatal ?? (cause as Error).message;
          throw new Error(`The producer for ${topic} has failed for good, and is replaced: ${why}`, {
            cause,
          });
        }
        if (codeOf(cause) === TOO_LARGE && value.length > BATCH_BYTES)
          throw refusal(`The topic ${topic} takes no message of ${value.length} bytes`);
        throw cause;
      }
    },
    close: () => discard(current),
  };
}
