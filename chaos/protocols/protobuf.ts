import { isUtf8 } from 'node:buffer';

const MOST_DEPTH = 32;
const [VARINT, LENGTH_DELIMITED] = [0, 2];
/** The bytes of a value, by its wire type. */
const FIXED_BYTES: Record<number, number> = { 1: 8, 5: 4 };

/** A message's fields by their numbers, with no schema. Nothing, if the bytes are no message. */
export function readProtobuf(bytes: Buffer, depth = 0): Record<string, unknown> | undefined {
  const fields: Record<string, unknown> = {};
  let index = 0;
  function varint(): bigint {
    let value = 0n;
    for (let shift = 0n, byte = 0x80; byte >= 0x80; shift += 7n) {
      if (index >= bytes.length || shift > 63n) return ((index = Infinity), 0n);
      byte = bytes[index++]!;
      value |= BigInt(byte % 0x80) << shift;
    }
    return value;
  }
  function valueOf(type: number): unknown {
    if (type === VARINT) {
      const value = varint();
      return value > Number.MAX_SAFE_INTEGER ? String(value) : Number(value);
    }
    const length = type === LENGTH_DELIMITED ? Number(varint()) : (FIXED_BYTES[type] ?? Infinity);
    const part = bytes.subarray(index, (index += length));
    if (type !== LENGTH_DELIMITED || index > bytes.length) return part.toString('hex');
    // Text often parses as a message by chance, while a message has tags or lengths that no text has.
    if (isUtf8(part) && !part.some((byte) => byte < 32)) return part.toString();
    return (depth < MOST_DEPTH && readProtobuf(part, depth + 1)) || part.toString('latin1');
  }
  while (index < bytes.length) {
    const tag = Number(varint());
    const number = Math.floor(tag / 8);
    if (number === 0) return undefined;
    const [earlier, value] = [fields[number], valueOf(tag % 8)];
    if (Array.isArray(earlier)) earlier.push(value);
    else fields[number] = earlier === undefined ? value : [earlier, value];
  }
  return index === bytes.length ? fields : undefined;
}
