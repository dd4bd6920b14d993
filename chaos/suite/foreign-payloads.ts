// A worker in another language may encode its payloads in a way that the suite has no codec for. Most suites never read one.
import { defaultPayloadConverter, type DataConverter, type Payload } from '@temporalio/common';
import { isRecord } from '../core/garbage.js';
import type { Suite } from './suite.js';

const UNREAD = 'sagaChaosUnreadEncoding';

function readable(payload: Payload): Payload {
  const encoding = Buffer.from(payload.metadata?.encoding ?? []).toString();
  if (defaultPayloadConverter.converterByEncoding.has(encoding)) return payload;
  return encoding === 'json/protobuf'
    ? { ...payload, metadata: { encoding: Buffer.from('json/plain') } }
    : defaultPayloadConverter.toPayload({ [UNREAD]: encoding });
}

/** The encoding of a value that the harness's client could not read. */
export const unreadEncoding = (value: unknown): string | undefined =>
  isRecord(value) ? (value[UNREAD] as string | undefined) : undefined;

/** For the harness's own client. */
export function clientConverter({ worker, workerCommand }: Partial<Suite>): DataConverter | undefined {
  const given = worker?.dataConverter;
  if (!workerCommand || given?.payloadConverterPath) return given;
  const last = {
    encode: (payloads: Payload[]) => Promise.resolve(payloads),
    decode: (payloads: Payload[]) => Promise.resolve(payloads.map(readable)),
  };
  // Codecs decode in reverse order.
  return { ...given, payloadCodecs: [last, ...(given?.payloadCodecs ?? [])] };
}
