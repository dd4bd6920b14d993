import type { Publisher } from '../outbox/publisher.js';
import { checkKinesis } from './client.js';
import type { KinesisOptions } from './client.js';
import { KeptConnection } from './kept-connection.js';

/** A key that has dropped out was last used long enough ago for its arrival time to order it. */
const REMEMBERED_KEYS = 10_000;

/**
 * Publishes with the subject as the partition key. Each event is a `PutRecord` of its own, since `PutRecords`
 * keeps no order and can fail in part.
 */
export function kinesisPublisher(options: KinesisOptions): Publisher {
  const stream = checkKinesis(options);
  const connection = new KeptConnection(options.kinesis);
  // Kinesis orders two puts in quick succession only if the second names the first.
  const latest = new Map<string, string | undefined>();

  return {
    async publish(event, abortSignal) {
      const key = event.subject ?? event.id;
      const previous = latest.get(key);
      // Forgotten first, so that a number which the stream refuses does not fail the retry as well.
      latest.delete(key);
      const record = {
        StreamName: stream,
        PartitionKey: key,
        Data: Buffer.from(JSON.stringify(event)),
        SequenceNumberForOrdering: previous,
      };
      const { SequenceNumber } = await connection.call('putRecord', record, abortSignal);
      latest.set(key, SequenceNumber);
      if (latest.size > REMEMBERED_KEYS) latest.delete(latest.keys().next().value!);
    },
    close: () => connection.close(),
  };
}
