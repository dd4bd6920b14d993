const { defineSuite } = require('saga-chaos/harness');

const nothing = async () => {};
const settings = { dayMs: process.env.BRIEF ? 300 : 86_400_000, flawed: Boolean(process.env.FLAWED) };

module.exports = defineSuite({
  workflowsPath: 'workflows.cjs',
  workflow: 'subscription',
  activities: {
    ...{ grantSeat: nothing, revokeSeat: nothing, bill: nothing, credit: nothing, sendReceipt: nothing },
    async lookUpPrice() {
      if (!process.env.BRIEF && Math.random() < 0.3) throw new Error('The price list is busy');
      return 900;
    },
  },
  inputs: { monthly: { args: (trial) => [trial, settings], outcome: 'completed' } },
  async interact(workflow, { until }) {
    await until(() => workflow.query('pastTrial'));
    await workflow.executeUpdate('choosePlan', { args: ['monthly'] });
    await workflow.signal('confirm');
  },
  outcome: ({ result }) => ({ subscribed: 'completed', undone: 'compensated' })[result] ?? 'failed',
  steps: { grantSeat: 'revokeSeat', bill: 'credit', sendReceipt: null },
  reads: ['lookUpPrice'],
  harmless: ['sendReceipt'],
  idempotent: ['grantSeat', 'revokeSeat', 'bill', 'credit', 'sendReceipt'],
});
