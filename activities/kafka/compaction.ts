// A compacted topic keeps only the last message of each key, and so drops a subject's earlier events. Confluent's client
// cannot read a topic's settings, and few users may. But such a topic, and no other, refuses a message with no key.
import { codeOf, INVALID_RECORD, TOO_LARGE } from './client-errors.js';
import type { KafkaMessage, KafkaProducer, KafkaRecord } from './client.js';

const PROBE = 'saga-chaos-probe';

export const isProbe = ({ headers }: KafkaMessage): boolean => headers?.[PROBE] !== undefined;

/**
 * Finds out whether a topic is compacted, by sending it a copy with no key of an event that it already has. The copy
 * goes behind that event in its partition, so a reader takes it for a producer's retry.
 */
export class CompactionCheck {
  private probe: KafkaRecord | undefined;
  private checked: Promise<void> | undefined;

  constructor(
    private readonly producer: KafkaProducer,
    private readonly topic: string,
  ) {}

  /** Rejects while the topic is compacted, once that can be known. */
  async beforeSending(): Promise<void> {
    if (this.probe) await (this.checked ??= this.send(this.probe));
  }

  afterSending({ value, headers }: KafkaRecord, partition: number): Promise<void> {
    this.probe ??= { partition, value, headers: { ...headers, [PROBE]: 'compaction' } };
    return this.beforeSending();
  }

  private async send(probe: KafkaRecord): Promise<void> {
    try {
      // The client changes the record that it is given.
      await this.producer.send({ topic: this.topic, messages: [{ ...probe }] });
    } catch (cause) {
      this.checked = undefined;
      if (codeOf(cause) === INVALID_RECORD)
        throw new Error(
          `The topic ${this.topic} is compacted, so it would drop a subject's earlier events. Give it cleanup.policy=delete`,
          { cause },
        );
      // The fault may lie with this event or its partition, so the next event takes its place.
      this.probe = undefined;
      if (codeOf(cause) !== TOO_LARGE) throw cause;
    }
  }
}
