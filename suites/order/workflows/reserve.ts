import { z } from 'zod';
import { defineAgent } from '../../../workflows/index.js';
import type { Order } from './order.js';
import { answer, receipt } from './receipt.js';

export const reserver = defineAgent({
  name: 'reserve',
  instructions: "Hold this order's stock, and give the reservation's id.",
  task: ({ sku, quantity }: Order) => ({ sku, quantity }),
  tools: ({ orderId, sku, quantity }, reference) => ({
    hold: {
      description: 'Holds stock in a warehouse',
      service: 'inventory',
      path: '/reservations',
      arguments: z.object({ warehouse: z.enum(['north', 'south']) }),
      fixed: { orderId, sku, quantity, reference },
      result: receipt.extend({ amountMinor: z.int().positive() }),
    },
  }),
  output: answer,
  check: ({ id }, { hold }) => id !== hold?.id && "give the reservation's id",
  fallback: async (_, call) => ({ done: true as const, id: (await call('hold', { warehouse: 'north' })).id }),
  // The reference is ours, so a compensation can name the effect without ever having seen a reply.
  undo: ({ orderId }, reference) => ({
    service: 'inventory',
    path: '/releases',
    body: { orderId, reference },
  }),
  maxTokens: 100,
});
