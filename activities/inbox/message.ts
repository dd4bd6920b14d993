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

export function readMessage(consumer: string, body: Buffer): Message {
  try {
    const event = envelope.parse(JSON.parse(decoder.decode(body))) as unknown as CloudEvent;
    const { source, id, subject = null, subjectsequence = 0 } = event;
    return { consumer, source, id, subject, sequence: subject === null ? 0 : subjectsequence, body, event };
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    const id = createHash('sha256').update(body).digest('hex');
    return { consumer, source: '', id, subject: null, sequence: 0, body, event: `Not a CloudEvent: ${why}` };
  }
}
