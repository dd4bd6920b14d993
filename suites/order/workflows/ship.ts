import { z } from 'zod';
import { defineAgent } from '../../../workflows/index.js';
import type { Order } from './order.js';
import { answer, receipt } from './receipt.js';

export const shipper = defineAgent({
  name: 'ship',
  instructions: "Buy a label for this parcel, and give the label's id.",
  task: ({ sku, quantity }: Order) => ({ sku, quantity }),
  tools: ({ orderId, address }, reference) => ({
    label: {
      description: 'Buys a shipping label',
      service: 'carrier-tools',
      mcp: 'label',
      arguments: z.object({ speed: z.enum(['standard', 'express']) }),
      fixed: { orderId, address, reference },
      result: receipt,
    },
  }),
  output: answer,
  check: ({ id }, { label }) => id !== label?.id && "give the label's id",
  fallback: async (_, call) => ({ done: true as const, id: (await call('label', { speed: 'standard' })).id }),
  undo: ({ orderId }, reference) => ({
    service: 'carrier',
    path: '/cancellations',
    body: { orderId, reference },
  }),
  maxTokens: 100,
});
