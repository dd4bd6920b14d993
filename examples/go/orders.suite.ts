import { defineSuite, type Effect } from 'saga-chaos/harness';

export default defineSuite({
  workerCommand: { command: 'bin/worker', taskQueue: 'orders' },
  workflow: 'PlaceOrder',
  webServer: { command: 'bin/shop', urlVariable: 'SHOP_URL' },
  input: (trial) => [{ id: trial, cents: 1999 }],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { ReserveStock: 'ReleaseStock', ChargeCard: 'RefundCard' },
  async effects(trial, { env }) {
    const response = await fetch(`${env.SHOP_URL}/ledger/${trial}`);
    const rows = (await response.json()) as { kind: string; type: Effect['type'] }[];
    return rows.map(({ kind, type }) => ({ step: kind === 'charges' ? 'ChargeCard' : 'ReserveStock', type }));
  },
});
