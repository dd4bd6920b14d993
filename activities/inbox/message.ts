import { createHash } from 'node:crypto';
import { z } from 'zod';
import { envelope } from '../events/cloud-event.js';
import type { CloudEvent } from '../events/cloud-event.js';

/** Whatever was delivered, under the name by which an inbox keeps it. */
export interface Message {
  consumer: string;
  source: string;
  id: string;
  subject: string | null;
  /** 0 if it has no place in an order. */
  sequence: number;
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

export function readMessage(consumer: string, body: Buffer): Message {
  try {
    const event = eventIn(body);
    const { source, id, subject = null, subjectsequence = 0 } = event;
    return { consumer, source, id, subject, sequence: subject === null ? 0 : subjectsequence, body, event };
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    const id = createHash('sha256').update(body).digest('hex');
    return { consumer, source: '', id, subject: null, sequence: 0, body, event: `Not a CloudEvent: ${why}` };
  }
}
