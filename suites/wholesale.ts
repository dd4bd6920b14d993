import { sagaActivities } from '../activities/index.js';
import { defineSuite } from '../chaos/index.js';
import { approvalSignal, sagaStatus } from '../workflows/index.js';
import type { StepContext } from '../workflows/index.js';
import type { WholesaleActivities, WholesaleOrder } from './wholesale/workflows/wholesale-saga.js';
import { callService } from './shop/call-service.js';
import { effectsReader, libraryRecord } from './shop/readings.js';
import { connect, shopSuite } from './shop/shop-suite.js';
import type { ServiceUrls, Shop } from './shop/shop.js';

function post<Reply>(url: string): (body: object, context: StepContext) => Promise<Reply> {
  return (body, { key, stepKey }) => callService(url, { ...body, reference: stepKey }, key);
}

function wholesaleActivities({ inventory, payment }: ServiceUrls): WholesaleActivities {
  return {
    reserve: post(`${inventory}/reservations`),
    release: post(`${inventory}/releases`),
    pay: post(`${payment}/charges`),
    refund: post(`${payment}/refunds`),
  };
}

function largeOrder(orderId: string): WholesaleOrder[] {
  const lines = ['north', 'south'].map((id) => ({ id, sku: 'teapot', quantity: 40 }));
  return [{ orderId, lines, card: 'card-good' }];
}

export default defineSuite<Shop>({
  ...shopSuite,
  ...libraryRecord,
  workflowsPath: new URL('./wholesale/workflows/wholesale-saga.js', import.meta.url),
  workflow: 'wholesale',
  activities: ({ databaseUrl, config }) => ({
    ...sagaActivities(connect(databaseUrl)),
    ...wholesaleActivities(config),
  }),
  steps: { reserve: 'release', pay: 'refund' },
  inputs: { approved: { outcome: 'completed', args: largeOrder } },
  async interact(workflow, { until }) {
    await until(async () => (await workflow.query(sagaStatus)).awaiting?.includes('bill/credit'));
    await workflow.signal(approvalSignal, { step: 'bill/credit', approved: true });
  },
  effects: effectsReader({ inventory: 'reserve', payment: 'pay' }, { byReference: true }),
  faults: { refuse: true, terminate: true, reset: true, 'start-duplicate': true, 'execution-timeout': true },
});
