// The consumer's business: it notes each change of an order's steps.
import type { Kysely } from 'kysely';
import { z } from 'zod';
import type { ShopTables } from './tables.js';

const STEPS = ['reserve', 'pay', 'ship'] as const;
const STATUSES = ['done', 'undone'] as const;

export const changeSchema = z.object({ step: z.enum(STEPS), status: z.enum(STATUSES) });

export const SCHEMAS = Object.fromEntries(
  STEPS.flatMap((step) => STATUSES.map((status) => [`${step}.${status}`, changeSchema])),
);

export function withInvalidStatus(data: unknown): unknown {
  return { ...(data as object), status: 'shipped twice' };
}

export interface Change {
  type: string;
  subject?: string | null;
  data: z.infer<typeof changeSchema>;
}

export function notify(db: Kysely<ShopTables>, { type, subject, data }: Change): Promise<unknown> {
  return db
    .insertInto('shop.notifications')
    .values({ order_id: subject!, type, ...data })
    .execute();
}
