import type { Kysely } from 'kysely';
import { createDatabase, sagaActivities } from '../../activities/index.js';
import { orderActivities } from '../../activities/order/order-activities.js';
import type { ServiceUrls } from '../../activities/order/order-activities.js';
import type { OrderTables } from '../../activities/order/order-state.js';
import type { Input, Outcome, Suite } from '../../chaos/index.js';
import type { SagaResult } from '../../workflows/index.js';
import type { Order, OrderActivities } from '../../workflows/order/order.js';
import { readEffects, readEvents } from './readings.js';
import { startShop } from './shop.js';
import type { Shop } from './shop.js';

export function orderInput(outcome: Outcome, changes: Partial<Order> = {}): Input {
  return {
    outcome,
    args: (trial) => [
      { orderId: trial, sku: 'teapot', quantity: 1, card: 'card-good', address: '1 Quay Street', ...changes },
    ],
  };
}

type Replace = (tools: {
  db: Kysely<OrderTables>;
  services: ServiceUrls;
  databaseUrl: string;
}) => Partial<OrderActivities>;

/** The order saga's activities, with any of them replaced. */
export function shopActivities(replace?: Replace): Suite<Shop>['activities'] {
  return ({ databaseUrl, config: services }) => {
    const db = createDatabase<OrderTables>({ connectionString: databaseUrl, deadlineMs: 1500 });
    return {
      ...sagaActivities(db),
      ...orderActivities(db, services),
      ...replace?.({ db, services, databaseUrl }),
    };
  };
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
  activities: shopActivities(),
  steps: { reserve: 'release', pay: 'refund', ship: 'cancel-label' },
  inputs: { success: orderInput('completed') },
  outcome({ result, error }) {
    if (error) return 'failed';
    const { outcome } = result as SagaResult<unknown>;
    return outcome === 'dismissed' ? 'failed' : outcome;
  },
  postgres: true,
  setup: (servers) => startShop(servers),
  effects: readEffects,
  events: readEvents,
  async parked(trial, shop) {
    const record = await sagaRecord(trial, shop);
    return record?.status === 'needs-attention' ? record.left_steps.map(({ step }) => step) : undefined;
  },
  atRest: async (trial, shop) => ((await sagaRecord(trial, shop))?.status ?? 'closed') === 'closed',
  faults: { refuse: true, terminate: true, reset: true, 'execution-timeout': true },
  checks: { 'compensation-order': true },
};
