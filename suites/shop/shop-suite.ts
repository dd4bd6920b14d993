import type { Kysely } from 'kysely';
import { createDatabase } from '../../activities/index.js';
import type { OrderTables } from '../order/activities/order-state.js';
import type { Input, Outcome, Suite } from '../../chaos/index.js';
import type { SagaResult } from '../../workflows/index.js';
import type { Order } from '../order/workflows/order.js';
import type { Shop } from './shop.js';

export function orderInput(outcome: Outcome, changes: Partial<Order> = {}): Input {
  return {
    outcome,
    args: (trial) => [
      { orderId: trial, sku: 'teapot', quantity: 1, card: 'card-good', address: '1 Quay Street', ...changes },
    ],
  };
}

export function connect(connectionString: string): Kysely<OrderTables> {
  return createDatabase({ connectionString, deadlineMs: 1500 });
}

/** What every suite of the shop has, on an order that succeeds. */
export const shopSuite = {
  workflow: 'order',
  inputs: { success: orderInput('completed') },
  outcome({ result, error }) {
    if (error) return 'failed';
    const { outcome } = result as SagaResult<unknown>;
    return outcome === 'dismissed' ? 'failed' : outcome;
  },
  postgres: true,
  // Imported here, since every worker process loads this file and needs none of the services.
  setup: async (servers) => (await import('./shop.js')).startShop(servers),
  checks: { 'compensation-order': true },
} satisfies Partial<Suite<Shop>>;
