import { z } from 'zod';
import type { Cause } from '../../../activities/index.js';

// Each is as narrow as it can be, since a model or a remote tool fills it in.
const name = z.string().regex(/^\p{Lu}[\p{L}.' -]{0,79}$/u);
export const contact = z.object({ name, company: name, email: z.email() });
export const firm = z.object({ employees: z.int().min(1).max(5_000_000), fit: z.number().min(0).max(1) });
export const score = z.number().min(0).max(1);

export type Contact = z.infer<typeof contact>;
export type Firm = z.infer<typeof firm>;

/** What the agents tell each other, by type. */
export const MESSAGES = {
  extracted: z.object({ contact }),
  rejected: z.object({ contact }),
  validated: z.object({ contact }),
  enriched: z.object({ contact, firm: firm.optional() }),
  scored: z.object({ contact, score, basis: z.enum(['model', 'heuristic']) }),
};

export type Message = {
  [Type in keyof typeof MESSAGES]: { type: Type; data: z.infer<(typeof MESSAGES)[Type]> };
}[keyof typeof MESSAGES];

/** A message as the inbox hands it on. */
export interface Mail {
  id: string;
  message: Message;
  cause: Cause;
}

export interface Lead {
  leadId: string;
  text: string;
}

export type Qualified =
  { status: 'notified'; score: number; basis: 'model' | 'heuristic' } | { status: 'dropped'; reason: string };

export interface LeadActivities {
  /** Puts a message in the outbox. Resolves to its event's id. */
  tell: (leadId: string, message: Message, cause: Cause) => Promise<string>;
}
