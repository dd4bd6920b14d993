import { createHash } from 'node:crypto';
import { z } from 'zod';
import { DISCARDED, envelope } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';
import { digestOf } from '../events/digest.js';

/** Whatever was delivered, under the name by which an inbox keeps it. */
export interface Message {
  consumer: string;
  source: string;
  id: string;
  subject: string | null;
  /** 0 if it has no place in an order. */
  sequence: number;
  /** Its `subjectstamp` and `previousstamp`, if it has a place in an order. */
  stamps?: { own: number; previous: number };
  /** Of its data, if it has stamps. Only those tell an event that was added again from a spoilt copy. */
  digest?: string;
  body: Buffer;
  /** Or why the body is not one. */
  event: CloudEvent | string;
}

const decoder = new TextDecoder('utf-8', { fatal: true });

function eventIn(body: Buffer): CloudEvent {
  const event = envelope.parse(JSON.parse(decoder.decode(body)));
  // Left by the reading of binary mode. No attribute can have such a name.
  if (typeof event.saga_chaos_error === 'string') throw new Error(event.saga_chaos_error);
  if (typeof event.data_base64 === 'string') event.data ??= Buffer.from(event.data_base64, 'base64');
  return event as unknown as CloudEvent;
}

/** Messages with the same turn are handled one at a time: a subject's events, or an event's copies. */
export function turnOf({ consumer, source, subject, id }: Message): string {
  return JSON.stringify([consumer, source, subject ?? id]);
}

function stampsOf({
  subjectstamp,
  previousstamp,
  type,
  data,
}: CloudEvent): Pick<Message, 'stamps' | 'digest'> {
  if (!subjectstamp || !previousstamp) return {};
  const stamps = { own: Number(subjectstamp), previous: Number(previousstamp) };
  return type === DISCARDED ? { stamps } : { stamps, digest: digestOf(data) };
}

export function readMessage(consumer: string, body: Buffer): Message {
  try {
    const event = eventIn(body);
    const { source, id, subject = null, subjectsequence = 0 } = event;
    const sequence = subject === null ? 0 : subjectsequence;
    return { consumer, source, id, subject, sequence, ...(sequence > 0 && stampsOf(event)), body, event };
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    const id = createHash('sha256').update(body).digest('hex');
    return { consumer, source: '', id, subject: null, sequence: 0, body, event: `Not a CloudEvent: ${why}` };
  }
}
