// The types of Kafka's protocol, as they are in the versions that have no tagged fields.

export class Reader {
  offset = 0;

  constructor(readonly buffer: Buffer) {}

  get left(): number {
    return this.buffer.length - this.offset;
  }

  take(length: number): Buffer {
    if (length > this.left) throw new RangeError('A Kafka message ends early');
    return this.buffer.subarray(this.offset, (this.offset += Math.max(length, 0)));
  }

  int16(): number {
    return this.take(2).readInt16BE();
  }

  int32(): number {
    return this.take(4).readInt32BE();
  }

  int64(): bigint {
    return this.take(8).readBigInt64BE();
  }

  /** A null one is empty. */
  string(): string {
    return this.take(this.int16()).toString();
  }

  /** Likewise. */
  bytes(): Buffer {
    return this.take(this.int32());
  }

  /** Likewise. */
  array<Item>(item: () => Item): Item[] {
    return Array.from({ length: Math.max(this.int32(), 0) }, item);
  }

  /** Zigzag-encoded, as in records. */
  varint(): number {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte & 0x80; scale *= 128)
      value += ((byte = this.take(1)[0]!) & 0x7f) * scale;
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** The bytes that `read` passes over. */
  span(read: () => unknown): Buffer {
    const start = this.offset;
    read();
    return this.buffer.subarray(start, this.offset);
  }
}

function integer(value: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  buffer.writeIntBE(value, 0, length);
  return buffer;
}

export const join = (...parts: Buffer[]): Buffer => Buffer.concat(parts);
export const int16 = (value: number): Buffer => integer(value, 2);
export const int32 = (value: number): Buffer => integer(value, 4);
export const string = (text: string): Buffer => join(int16(Buffer.byteLength(text)), Buffer.from(text));
export const bytes = (buffer: Buffer): Buffer => join(int32(buffer.length), buffer);
export const array = (items: Buffer[]): Buffer => Buffer.concat([int32(items.length), ...items]);

export function varint(value: number): Buffer {
  const encoded: number[] = [];
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest > 0x7f; rest >>>= 7) encoded.push((rest & 0x7f) | 0x80);
  return Buffer.from([...encoded, rest]);
}
