import { gunzipSync } from 'node:zlib';
import crc32c from 'crc-32/crc32c.js';
import { UsageError } from '../../core/errors.js';
import { join, Reader, varint } from './encoding.js';

export interface KafkaRecord {
  offset: bigint;
  key: Buffer;
  value: Buffer;
  headers: Record<string, string>;
  /** Its bytes from its key to its end, with this value in the place of its own. */
  contents(value: Buffer): Buffer;
  /** Its bytes before that: its attributes, and its time and offset within its batch. */
  lead: Buffer;
}

export interface RecordBatch {
  header: Buffer;
  /** None in a batch that only marks a transaction's end. */
  records: KafkaRecord[];
  raw: Buffer;
}

/** Where the fields of a batch's header begin. */
const AT = {
  length: 8,
  epoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastDelta: 23,
  time: 27,
  producer: 43,
  count: 57,
};
const HEADER_BYTES = 61;
const [CODEC, CONTROL] = [0b111, 0b10_0000];
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

function readRecord(reader: Reader, baseOffset: bigint): KafkaRecord {
  const field = (): Buffer => reader.take(reader.varint());
  let [offset, key, value]: [bigint, Buffer, Buffer] = [baseOffset, join(), join()];
  const headers: Record<string, string> = {};
  const lead = reader.span(() => (reader.take(1), reader.varint(), (offset += BigInt(reader.varint()))));
  const keyBytes = reader.span(() => (key = field()));
  const valueBytes = reader.span(() => (value = field()));
  const headerBytes = reader.span(() => {
    for (let left = reader.varint(); left > 0; left--) headers[field().toString()] = field().toString();
  });
  // A null value stays null.
  const contents = (given: Buffer): Buffer =>
    join(keyBytes, given === value ? valueBytes : join(varint(given.length), given), headerBytes);
  return { offset, key, value, headers, lead, contents };
}

function readBatch(raw: Buffer): RecordBatch {
  const header = raw.subarray(0, HEADER_BYTES);
  const attributes = header.readInt16BE(AT.attributes);
  if (attributes & CONTROL) return { header, raw, records: [] };
  const codec = CODECS[attributes & CODEC];
  if (codec !== 'none' && codec !== 'gzip')
    throw new UsageError(
      `eventPath: a producer compresses with ${codec}. The harness reads only gzip, or no compression`,
    );
  const rest = raw.subarray(HEADER_BYTES);
  const reader = new Reader(codec === 'gzip' ? gunzipSync(rest) : rest);
  const records = Array.from({ length: header.readInt32BE(AT.count) }, () =>
    readRecord(new Reader(reader.take(reader.varint())), header.readBigInt64BE()),
  );
  return { header, raw, records };
}

/** A fetch may end in the middle of a batch, which is left out. */
export function readBatches(buffer: Buffer): RecordBatch[] {
  const batches: RecordBatch[] = [];
  for (const reader = new Reader(buffer); reader.left >= HEADER_BYTES;) {
    const length = AT.epoch + buffer.readInt32BE(reader.offset + AT.length);
    if (length > reader.left) break;
    batches.push(readBatch(reader.take(length)));
  }
  return batches;
}

function seal(header: Buffer, records: Buffer[], lastDelta: number): Buffer {
  const batch = Buffer.concat([header, ...records.map((record) => join(varint(record.length), record))]);
  batch.writeInt32BE(batch.length - AT.epoch, AT.length);
  batch.writeInt16BE(batch.readInt16BE(AT.attributes) & ~CODEC, AT.attributes);
  batch.writeInt32BE(lastDelta, AT.lastDelta);
  batch.writeInt32BE(records.length, AT.count);
  batch.writeInt32BE(crc32c.buf(batch.subarray(AT.attributes)), AT.crc);
  return batch;
}

/** The batch with only these of its records, each with the value beside it. It then ends at the last of them. */
export function rewriteBatch({ header }: RecordBatch, kept: [KafkaRecord, Buffer][]): Buffer {
  const records = kept.map(([record, value]) => join(record.lead, record.contents(value)));
  return seal(header, records, Number(kept.at(-1)![0].offset - header.readBigInt64BE()));
}

/** A new batch with a copy of one record, from a producer that has no id. */
export function batchOf(record: KafkaRecord, value: Buffer): Buffer {
  const header = Buffer.alloc(HEADER_BYTES).fill(0xff, AT.producer, AT.count);
  header[AT.magic] = 2;
  for (const at of [AT.time, AT.time + 8]) header.writeBigInt64BE(BigInt(Date.now()), at);
  return seal(header, [join(Buffer.alloc(3), record.contents(value))], 0);
}
