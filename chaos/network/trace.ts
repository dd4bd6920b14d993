export interface Flow {
  bytes: number;
  chunks: number;
  firstAt?: number;
  lastAt?: number;
}

/** What one end of a connection saw. A fault has fired when the two ends differ as it should make them. */
export interface Trace {
  sent: Flow;
  received: Flow;
  closed?: { at: number; by: 'self' | 'peer'; code?: string };
}

/** Milliseconds on a clock that all processes of this machine share. */
export function now(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}

export function emptyTrace(): Trace {
  return { sent: { bytes: 0, chunks: 0 }, received: { bytes: 0, chunks: 0 } };
}

export function count(flow: Flow, bytes: number): void {
  flow.bytes += bytes;
  flow.chunks += 1;
  flow.lastAt = now();
  flow.firstAt ??= flow.lastAt;
}
