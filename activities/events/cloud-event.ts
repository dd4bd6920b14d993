import { z } from 'zod';

export const CONTENT_TYPE = 'application/cloudevents+json';
export const MOST_EVENT_BYTES = 1_000_000;

/** Takes the place of an event that an operator discarded, so that its subject's later events can follow. */
export const DISCARDED = 'saga-chaos.discarded';

/** 255 bytes is the most that an AMQP routing key holds, and Postgres stores no NUL. */
export const attribute = z
  .string()
  .min(1)
  .refine((text) => Buffer.byteLength(text) <= 255, 'Expected at most 255 bytes')
  .refine((text) => !/[\0\p{Cs}]/u.test(text), 'Expected text, with no NUL or lone surrogate');

const count = z.int32().optional();
/** Text, since a CloudEvent's integers have 32 bits. */
const stamp = z
  .string()
  .regex(/^\d{1,16}$/)
  .optional();

export const envelope = z.looseObject({
  specversion: z.literal('1.0'),
  id: attribute,
  source: attribute,
  type: attribute,
  subject: attribute.nullish(),
  subjectsequence: z.int32().positive().optional(),
  subjectstamp: stamp,
  previousstamp: stamp,
  causalchain: z.string().optional(),
  budgethops: count,
  budgettokens: count,
  budgetcalls: count,
  budgetdeadline: z.string().optional(),
});

/** A CloudEvent, with the extensions that carry its order, its causal chain and its budget. */
export interface CloudEvent<Type extends string = string, Data = unknown> {
  specversion: '1.0';
  id: string;
  source: string;
  type: Type;
  /** The key: events with one source and subject are in order. */
  subject?: string | null;
  time?: string;
  data: Data;
  /** Its place among its subject's events, from 1 and with no gaps. */
  subjectsequence?: number;
  /** When it was added, in microseconds by its database's clock. It grows where a restore takes the numbers back. */
  subjectstamp?: string;
  /** That of the event before it, or 0. */
  previousstamp?: string;
  /** The step's key, then the ids of the events that led to this one, with commas between. */
  causalchain?: string;
  budgethops?: number;
  budgettokens?: number;
  budgetcalls?: number;
  budgetdeadline?: string;
  /** The trace in which it was added to the outbox, as W3C Trace Context writes it. */
  traceparent?: string;
  tracestate?: string;
}
