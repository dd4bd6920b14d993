import type { Kysely } from 'kysely';
import { createDatabase, sagaActivities } from '../../activities/index.js';
import { orderActivities } from '../../activities/order/order-activities.js';
import type { OrderTables } from '../../activities/order/order-state.js';
import type { Input, Outcome, Suite } from '../../chaos/index.js';
import type { SagaResult } from '../../workflows/index.js';
import type { Order } from '../../workflows/order/order.js';
import { libraryEvents } from './library-events.js';
import { readEffects } from './readings.js';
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

async function sagaRecord(
  trial: string,
  { db }: Shop,
): Promise<{ status: string; left_steps: { step: string }[] } | undefined> {
  const sagas = db.selectFrom('saga_chaos.sagas').select(['status', 'left_steps']);
  return sagas.where('workflow_id', '=', trial).executeTakeFirst();
}

/** The order saga as the library runs it, on an order that succeeds. */
export const shopSuite: Suite<Shop> = {
  workflowsPath: new URL('../../workflows/order/order-saga.js', import.meta.url),
  workflow: 'order',
  activities({ databaseUrl, config }) {
    const db = connect(databaseUrl);
    return { ...sagaActivities(db), ...orderActivities(db, config) };
  },
  steps: { reserve: 'release', pay: 'refund', ship: 'cancel-label' },
  inputs: { success: orderInput('completed') },
  outcome({ result, error }) {
    if (error) return 'failed';
    const { outcome } = result as SagaResult<unknown>;
    return outcome === 'dismissed' ? 'failed' : outcome;
  },
  postgres: true,
  // Imported here, since every worker process loads this file and needs none of the services.
  setup: async (servers) => (await import('./shop.js')).startShop(servers),
  effects: readEffects,
  ...libraryEvents,
  async parked(trial, shop) {
    const record = await sagaRecord(trial, shop);
    return record?.status === 'needs-attention' ? record.left_steps.map(({ step }) => step) : undefined;
  },
  atRest: async (trial, shop) => ((await sagaRecord(trial, shop))?.status ?? 'closed') === 'closed',
  faults: { refuse: true, terminate: true, reset: true, 'execution-timeout': true },
  checks: { 'compensation-order': true },
};
