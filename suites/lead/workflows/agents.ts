import { z } from 'zod';
import { defineAgent } from '../../../workflows/index.js';
import { contact, firm, score } from './lead.js';
import type { Contact, Firm, Lead } from './lead.js';

const COMMON = { undo: null, maxTokens: 150, budget: { tokens: 6000, calls: 12 } };

/** The contact, if the text has the usual signature. */
function signature(text: string): Contact | null {
  const [, name, company, email] = /^(.+), (.+), (\S+@\S+)$/m.exec(text) ?? [];
  return contact.safeParse({ name, company, email }).data ?? null;
}

const quoted = (found: Contact, text: string): boolean =>
  Object.values(found).every((part) => text.includes(part));

export const extractor = defineAgent({
  ...COMMON,
  name: 'extract',
  instructions: 'Find who wrote this enquiry.',
  task: ({ text }: Lead) => ({ text }),
  output: z.object({ contact: contact.nullable() }),
  check: (output, _, { text }) =>
    output.contact !== null && !quoted(output.contact, text) && 'copy each field from the text',
  fallback: ({ text }) => ({ contact: signature(text) }),
});

export const validator = defineAgent({
  ...COMMON,
  name: 'validate',
  instructions: 'Say whether this contact is the writer of the enquiry.',
  task: (given: { text: string; contact: Contact }) => given,
  output: z.object({ valid: z.boolean() }),
  fallback: ({ text, contact }) => ({ valid: quoted(contact, text) }),
});

export const corrector = defineAgent({
  ...COMMON,
  name: 'correct',
  instructions: 'This contact was rejected. Correct it from the enquiry.',
  task: (given: { text: string; contact: Contact }) => given,
  output: z.object({ contact }),
  check: (output, _, { text }) => !quoted(output.contact, text) && 'copy each field from the text',
  fallback: ({ text, contact }) => ({ contact: signature(text) ?? contact }),
});

export const enricher = defineAgent({
  ...COMMON,
  name: 'enrich',
  instructions: 'Look the company up, and say whether you found it.',
  task: ({ company }: Contact) => ({ company }),
  tools: ({ company }) => ({
    lookup: {
      description: "Gives a company's size, and how well it fits",
      service: 'directory',
      mcp: 'lookup',
      read: true,
      required: true,
      arguments: z.object({ company: z.literal(company) }),
      result: firm,
    },
  }),
  output: z.object({ found: z.boolean() }),
  fallback: (_input, _call, { lookup }) => ({ found: lookup !== undefined }),
});

/** With no facts on the company, all there is to go by is whether its people have its own addresses. */
export function heuristicScore({ email }: Contact): number {
  return /@(gmail|outlook|hotmail|yahoo)\./.test(email) ? 0.2 : 0.5;
}

export const scorer = defineAgent({
  ...COMMON,
  name: 'score',
  instructions: 'Score this lead from 0 to 1.',
  task: ({ firm }: { contact: Contact; firm: Firm }) => firm,
  output: z.object({ score }),
  fallback: ({ contact }) => ({ score: heuristicScore(contact) }),
});

export const notifier = defineAgent({
  ...COMMON,
  name: 'notify',
  instructions: 'Send this lead to the team that suits its score.',
  task: ({ score }: { leadId: string; contact: Contact; score: number; basis: string }) => ({ score }),
  tools: (lead) => ({
    send: {
      description: 'Sends the lead to a team',
      service: 'crm',
      path: '/leads',
      fixed: lead,
      arguments: z.object({ team: z.enum(['sales', 'marketing']) }),
      result: z.object({ id: z.string().regex(/^lead-\d+$/) }),
    },
  }),
  output: z.object({ sent: z.boolean() }),
  async fallback({ score }, call) {
    await call('send', { team: score >= 0.5 ? 'sales' : 'marketing' });
    return { sent: true };
  },
});
