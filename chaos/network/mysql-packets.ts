/** A packet is three bytes of length, a sequence number and its payload. */
export const HEADER = 4;
/** A payload of this length goes on in the next packet. */
const FULL = 0xffffff;

/** What a client says that it can do, as it logs in. */
export const CAN = {
  connectWithDatabase: 0x8,
  compress: 0x20,
  protocol41: 0x200,
  tls: 0x800,
  pluginAuth: 0x8_0000,
  connectAttributes: 0x10_0000,
  doWithoutEof: 0x100_0000,
  zstd: 0x400_0000,
  queryAttributes: 0x800_0000,
};

/** A reply's first byte. */
export const [OK, LOCAL_FILE, EOF, ERROR] = [0x00, 0xfb, 0xfe, 0xff];

/** The size of the packet that starts at `at`, with any that continue it. */
export function packetSize(bytes: Buffer, at = 0): number | undefined {
  if (bytes.length < at + HEADER) return undefined;
  const length = bytes.readUIntLE(at, 3);
  const rest = length === FULL ? packetSize(bytes, at + HEADER + length) : 0;
  return rest === undefined ? undefined : HEADER + length + rest;
}

/** Reads a payload from its start to its end. Past that, it gives zeros and empty strings. */
export class Fields {
  constructor(private unread: Buffer) {}

  bytes(count = Infinity): Buffer {
    const taken = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(taken.length);
    return taken;
  }

  integer(size: number): number {
    return this.bytes(size).reduceRight((sum, byte) => 256 * sum + byte, 0);
  }

  /** An integer whose first byte may give its size. */
  count(): number {
    const first = this.integer(1);
    return first < 0xfc ? first : this.integer([2, 3, 8][first - 0xfc] ?? 0);
  }

  /** A string that a zero ends. */
  text(): string {
    return this.bytes(this.unread.indexOf(0) + 1 || Infinity)
      .toString()
      .replace(/\0$/, '');
  }
}

/** The server speaks first. Its greeting has the session's id, and the random bytes with which a password is hidden. */
export function readGreeting(packet: Buffer): { session: number; nonce: Buffer } {
  const fields = new Fields(packet.subarray(HEADER + 1));
  fields.text();
  const [session, start, , end] = [fields.integer(4), fields.bytes(8), fields.bytes(19), fields.bytes(12)];
  return { session, nonce: Buffer.concat([start, end]) };
}
