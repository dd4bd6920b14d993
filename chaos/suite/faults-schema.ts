import { z } from 'zod';
import type { ReplyWords } from '../core/fault-settings.js';
import { closed } from './closed.js';

const word = z.string().min(1).optional();
const words = closed({ field: word, pending: word, failed: word, listed: word } satisfies Record<
  keyof ReplyWords,
  z.ZodType
>);

const where = z.union(
  [z.boolean(), z.array(z.string()), z.record(z.string(), z.union([z.boolean(), words]))],
  'Expected true, false, a list of names, or by name: true, false or { field, pending, failed, listed }',
);

/** Only the kinds in `placed` can say where they apply. */
export function faultsSchema(kinds: string[], placed: string[]): z.ZodType {
  const settings = kinds.map(
    (kind) => [kind, (placed.includes(kind) ? where : z.boolean()).optional()] as const,
  );
  return closed(Object.fromEntries(settings)).optional();
}
