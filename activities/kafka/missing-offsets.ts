import type { KafkaBatch, KafkaConsumer } from './client.js';

const ASK_MS = 5000;

/**
 * Notices offsets that a partition no longer has, which the client passes over in silence. A transaction's marker takes
 * up an offset too, so a gap is reported only once an event behind it has to wait in the inbox.
 */
export class MissingOffsets {
  private readonly next = new Map<number, number>();
  private readonly firstMissing = new Map<number, number>();
  private readonly reported = new Set<number>();

  constructor(
    private readonly topic: string,
    private readonly onError: (error: Error) => void,
  ) {}

  async note({ partition, messages }: KafkaBatch['batch'], consumer: KafkaConsumer): Promise<void> {
    if (this.firstMissing.has(partition)) return;
    const offsets = messages.map(({ offset }) => Number(offset));
    // Another member of the group may have read up to here.
    const start =
      offsets[0] === (this.next.get(partition) ?? 0)
        ? offsets[0]
        : await this.committed(partition, consumer).then(
            (committed) => Math.min(offsets[0]!, Math.max(committed, this.next.get(partition) ?? 0)),
            () => offsets[0]!,
          );
    const gap = offsets.findIndex((offset, index) => offset !== start + index);
    if (gap >= 0) this.firstMissing.set(partition, start + gap);
    this.next.set(partition, offsets.at(-1)! + 1);
  }

  eventWaits(partition: number, offset: string): void {
    const missing = this.firstMissing.get(partition) ?? Infinity;
    if (Number(offset) < missing || this.reported.has(partition)) return;
    this.reported.add(partition);
    this.onError(
      new Error(
        `An event waits in the inbox, and partition ${partition} of ${this.topic} lacks offset ${missing} before it. ` +
          'If the topic is compacted, or its retention has passed, earlier events are gone. Send them again with redrive',
      ),
    );
  }

  private async committed(partition: number, consumer: KafkaConsumer): Promise<number> {
    const [place] = await consumer.committed([{ topic: this.topic, partition }], ASK_MS);
    return Number(place?.offset ?? 0);
  }
}
