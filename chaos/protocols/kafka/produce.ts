import type { Address } from '../../network/address.js';
import type { Answer } from '../delivery.js';
import { publishTogether, type Sent } from '../log/publish-together.js';
import { BrokerConnection } from './connection.js';
import { array, bytes, int16, int32, join, Reader, string } from './encoding.js';
import { messageOf, partitionName, type Api, type RecordOptions } from './exchange.js';
import { readBatches } from './record-batch.js';

const OWN_VERSION = 3;
const OWN_TIMEOUT_MS = 30_000;

/** The offset of the first record in each partition that took its batch. */
function baseOffsets(response: Reader, version: number): Map<string, bigint> {
  const offsets = new Map<string, bigint>();
  response.array(() => {
    const topic = response.string();
    response.array(() => {
      const [index, error, offset] = [response.int32(), response.int16(), response.int64()];
      if (error === 0) offsets.set(partitionName(topic, index), offset);
      response.take(version >= 5 ? 16 : 8);
      if (version < 8) return;
      response.array(() => [response.int32(), response.string()]);
      response.string();
    });
  });
  return offsets;
}

export const produce: Api<RecordOptions> = async (exchange) => {
  const { request, version, handlers, partitions, abandoned } = exchange;
  request.string();
  const acks = request.take(2);
  const silent = acks.readInt16BE() === 0;
  // The harness has to know where each record went, even if its producer does not care to.
  if (silent) acks.writeInt16BE(1);
  request.int32();
  const published = request
    .array(() => {
      const topic = request.string();
      return request.array(() => {
        const partition = partitionName(topic, request.int32());
        const records = readBatches(request.bytes()).flatMap((batch) => batch.records);
        return records.map((record, place) => ({ partition, place, message: messageOf(topic, record) }));
      });
    })
    .flat(2);

  async function send(): Promise<Sent<Buffer>> {
    const response = await exchange.ask();
    const offsets = baseOffsets(response, version);
    const answers = published.map(({ partition, place }): Answer => {
      const base = offsets.get(partition);
      return base === undefined
        ? { result: 'failed' }
        : partitions.accepted({ partition, position: base + BigInt(place) });
    });
    return { answers, reply: silent ? join() : response.buffer };
  }

  const messages = published.map(({ message }) => message);
  return publishTogether(messages, handlers.publish, send, abandoned);
};

/** Adds a batch to a partition, over a connection of its own. Resolves to its offset. */
export async function append(broker: Address, topic: string, index: number, batch: Buffer): Promise<bigint> {
  const header = join(int16(0), int16(OWN_VERSION), int32(0), string('saga-chaos'));
  const [noTransaction, acks] = [int16(-1), int16(-1)];
  const topics = array([join(string(topic), array([join(int32(index), bytes(batch))]))]);
  const connection = new BrokerConnection(broker);
  try {
    const response = await connection.ask(join(header, noTransaction, acks, int32(OWN_TIMEOUT_MS), topics));
    const offset = baseOffsets(new Reader(response.subarray(4)), OWN_VERSION).get(
      partitionName(topic, index),
    );
    if (offset === undefined) throw new Error(`Kafka refused a record for ${topic}`);
    return offset;
  } finally {
    connection.close();
  }
}
