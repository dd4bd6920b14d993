import { z } from 'zod';
import { defineAgent } from '../../../workflows/index.js';
import type { Bill } from './order.js';
import { answer, receipt } from './receipt.js';

export const payer = defineAgent({
  name: 'pay',
  instructions: "Charge this amount, and give the charge's id.",
  task: ({ amountMinor }: Bill) => ({ amountMinor }),
  tools: (bill, reference) => ({
    charge: {
      description: 'Charges the card on file',
      service: 'payment',
      path: '/charges',
      // The model sees no card, and cannot choose the amount.
      arguments: z.object({ statement: z.enum(['Your order', 'Your gift']) }),
      fixed: { ...bill, reference },
      result: receipt,
    },
  }),
  output: answer,
  check: ({ id }, { charge }) => id !== charge?.id && "give the charge's id",
  fallback: async (_, call) => ({
    done: true as const,
    id: (await call('charge', { statement: 'Your order' })).id,
  }),
  undo: ({ orderId }, reference) => ({ service: 'payment', path: '/refunds', body: { orderId, reference } }),
  maxTokens: 100,
});
