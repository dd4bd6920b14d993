import { array, bytes, int16, int32, join, string } from './encoding.js';
import { messageOf, partitionName, type Api, type Exchange, type RecordOptions } from './exchange.js';
import { append } from './produce.js';
import { batchOf, readBatches, rewriteBatch, type KafkaRecord } from './record-batch.js';

/** What a broker says of a partition that has just moved. The client asks again, from the same offset. */
const NOT_LEADER = 6;

/** The offset from which each partition is asked for. */
function readRequest({ request, version }: Exchange): Map<string, bigint> {
  request.take(17);
  // Within a fetch session, a client leaves out the offsets that have not changed. This declines to have one.
  if (version >= 7) join(int32(0), int32(-1)).copy(request.take(8));
  const offsets = new Map<string, bigint>();
  request.array(() => {
    const topic = request.string();
    request.array(() => {
      const index = request.int32();
      if (version >= 9) request.int32();
      offsets.set(partitionName(topic, index), request.int64());
      request.take(version >= 5 ? 12 : 4);
    });
  });
  return offsets;
}

/** What the consumer gets of one partition's batches. Nothing: its read fails. */
async function deliver(
  { broker, partitions, handlers }: Exchange & RecordOptions,
  { topic, index, from }: { topic: string; index: number; from: bigint },
  fetched: Buffer,
): Promise<Buffer | undefined> {
  const partition = partitionName(topic, index);
  // A broker sends whole batches, so the first may begin before the offset that was asked for.
  const batches = readBatches(fetched).map((batch) => ({
    ...batch,
    records: batch.records.filter(({ offset }) => offset >= from),
  }));
  const records = batches.flatMap((batch) =>
    batch.records.map((record) => ({
      ...messageOf(topic, record),
      position: record.offset,
      append: async (body: Buffer) => ({
        partition,
        position: await append(broker, topic, index, batchOf(record, body)),
      }),
    })),
  );
  const bodies = await partitions.read(partition, records, handlers.deliver);
  if (!bodies) return undefined;

  const given: Buffer[] = [];
  for (const batch of batches) {
    const kept = bodies
      .splice(0, batch.records.length)
      .map((body, at): [KafkaRecord, Buffer] => [batch.records[at]!, body]);
    if (batch.records.length === 0) given.push(batch.raw);
    if (kept.length > 0) given.push(rewriteBatch(batch, kept));
    if (kept.length < batch.records.length) break;
  }
  return Buffer.concat(given);
}

export const fetch: Api<RecordOptions> = async (exchange) => {
  const { version } = exchange;
  const offsets = readRequest(exchange);
  const response = await exchange.ask();
  const head = response.buffer.subarray(0, (response.offset += version >= 7 ? 10 : 4));

  // Each reads its own part of the response before it first waits.
  async function partition(topic: string): Promise<Buffer> {
    const [index, error] = [response.int32(), response.int16()];
    const marks = response.span(() => {
      response.take(version >= 5 ? 24 : 16);
      response.array(() => response.take(16));
      if (version >= 11) response.int32();
    });
    const from = offsets.get(partitionName(topic, index))!;
    const records = await deliver(exchange, { topic, index, from }, response.bytes());
    return join(int32(index), int16(records ? error : NOT_LEADER), marks, bytes(records ?? join()));
  }

  async function topic(): Promise<Buffer> {
    const name = response.string();
    return join(string(name), array(await Promise.all(response.array(() => partition(name)))));
  }

  return join(head, array(await Promise.all(response.array(topic))));
};

/** A commit is the acknowledgement of every record before its offset. */
export const offsetCommit: Api<RecordOptions> = async (exchange) => {
  const { request, version, partitions } = exchange;
  request.span(() => [request.string(), request.int32(), request.string()]);
  if (version >= 7) request.string();
  if (version <= 4) request.int64();
  const offsets = new Map<string, bigint>();
  request.array(() => {
    const topic = request.string();
    request.array(() => {
      offsets.set(partitionName(topic, request.int32()), request.int64());
      if (version >= 6) request.int32();
      request.string();
    });
  });

  const response = await exchange.ask();
  if (version >= 3) response.int32();
  response.array(() => {
    const topic = response.string();
    response.array(() => {
      const partition = partitionName(topic, response.int32());
      if (response.int16() === 0)
        partitions.acknowledge({ partition, position: offsets.get(partition)! - 1n });
    });
  });
  return response.buffer;
};
