import { z } from 'zod';

/** What each service answers to a request that has had its effect. */
export const receipt = z.object({ id: z.string().regex(/^[a-z]+-\d+$/), entry: z.literal('done') });

/** Each agent answers with its receipt's id. */
export const answer = z.object({ done: z.literal(true), id: receipt.shape.id });
