// Nothing marks the end of a string in protobuf, so a mask of the raw bytes could swallow the next field's tag.
// The bytes are held as Latin-1 text here, one character for each.
import { maskText, mayHoldSecret } from './mask-text.js';

const MOST_DEPTH = 64;
const LENGTH_DELIMITED = 2;
/** The bytes of a value, by its wire type, beyond any varint. */
const FIXED_BYTES: Record<number, number> = { 0: 0, 1: 8, 5: 4 };
/** A message has tags or lengths below 32, or starts with field 1, whose tag is a line feed. */
const BINARY = /^\n|[^\t\r\n -\xff]/;

/** Where a message's strings, bytes and inner messages are. Nothing, if it is not a message. */
function delimitedFields(message: string): [start: number, end: number][] | undefined {
  const fields: [number, number][] = [];
  let index = 0;
  const varint = (): number => {
    let value = 0;
    for (let weight = 1, byte = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = message.charCodeAt(index++);
      value += (byte % 0x80) * weight;
    }
    return value;
  };
  while (index < message.length) {
    const type = varint() % 8;
    if (type === 0) varint();
    const length = type === LENGTH_DELIMITED ? varint() : FIXED_BYTES[type];
    if (length === undefined) return undefined;
    if (type === LENGTH_DELIMITED) fields.push([index, index + length]);
    index += length;
  }
  return index === message.length ? fields : undefined;
}

/** Masks each string of a message by itself, with no schema. What is no message is masked as text. */
export function maskProtobuf(message: string, depth = 0): string {
  if (!mayHoldSecret(message)) return message;
  const fields = depth < MOST_DEPTH && BINARY.test(message) ? delimitedFields(message) : undefined;
  if (!fields) return maskText(message);
  let masked = '';
  for (const [start, end] of fields)
    masked += message.slice(masked.length, start) + maskProtobuf(message.slice(start, end), depth + 1);
  return masked + message.slice(masked.length);
}
