import { activityInfo } from '@temporalio/activity';
import { backlog } from '../activities/index.js';
import { orderActivities } from './order/activities/order-activities.js';
import { defineSuite } from '../chaos/index.js';
import type { AgentShop } from './order/agent-shop.js';
import { experiments } from './order/experiments.js';
import { DECLINED_CARD, UNDELIVERABLE_ADDRESS } from './shop/businesses.js';
import { libraryEvents } from './shop/library-events.js';
import { effectsReader, libraryRecord } from './shop/readings.js';
import { connect, orderInput, shopSuite } from './shop/shop-suite.js';

export default defineSuite<AgentShop>({
  ...shopSuite,
  ...libraryEvents,
  ...libraryRecord,
  workflowsPath: new URL('./order/workflows/order-saga.js', import.meta.url),
  activities: ({ databaseUrl, config, experiment }) =>
    orderActivities(connect(databaseUrl), {
      ...config,
      // In a search, one trial's faults must not open the breakers of all.
      partition: experiment ? undefined : () => activityInfo().workflowExecution!.workflowId,
    }),
  steps: { 'reserve.hold': 'reserve.undo', 'pay.charge': 'pay.undo', 'ship.label': 'ship.undo' },
  reads: ['reserve.model', 'pay.model', 'ship.model'],
  inputs: {
    success: orderInput('completed'),
    'out-of-stock': orderInput('compensated', { sku: 'kettle' }),
    declined: orderInput('compensated', { card: DECLINED_CARD }),
    undeliverable: orderInput('compensated', { address: UNDELIVERABLE_ADDRESS }),
  },
  setup: async (servers) => (await import('./order/agent-shop.js')).startAgentShop(servers),
  effects: effectsReader({ inventory: 'reserve.hold', payment: 'pay.charge', carrier: 'ship.label' }),
  outboxLagMs: async ({ db }) => (await backlog(db))[0]!.oldestMs,
  intercept: true,
  budget: { calls: 80, tokens: 20_000, bytes: 10_000, tries: 3, callMs: 1500 },
  faults: {
    refuse: true,
    terminate: true,
    reset: true,
    'execution-timeout': true,
    'drift-value': true,
  },
  experiments,
});
