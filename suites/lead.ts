import { activityInfo } from '@temporalio/activity';
import { agentActivities, createDatabase } from '../activities/index.js';
import { leadActivities } from './lead/activities/lead-mail.js';
import { defineSuite } from '../chaos/index.js';
import type { Qualified } from './lead/workflows/lead.js';
import type { SalesOffice } from './lead/sales-office.js';

const TEXT = 'We would like a quote for 100 seats.\nA. Buyer, Analytical Engines, buyer@engines.example';

export default defineSuite<SalesOffice>({
  workflowsPath: new URL('./lead/workflows/lead-workflow.js', import.meta.url),
  workflow: 'qualifyLead',
  activities: ({ databaseUrl, config }) => ({
    ...leadActivities(createDatabase({ connectionString: databaseUrl, deadlineMs: 1500 })),
    // Or one trial's faults would open the breakers of all.
    ...agentActivities({ ...config, partition: () => activityInfo().workflowExecution!.workflowId }),
  }),
  steps: { 'notify.send': null },
  reads: [
    ...['extract', 'validate', 'correct', 'enrich', 'score', 'notify'].map((agent) => `${agent}.model`),
    'enrich.lookup',
  ],
  inputs: { success: { args: (leadId) => [{ leadId, text: TEXT }], outcome: 'completed' } },
  outcome: ({ result }) =>
    (result as Qualified | undefined)?.status === 'notified' ? 'completed' : 'failed',
  postgres: true,
  // Imported here, since every worker process loads this file and needs none of the services.
  setup: async (servers) => (await import('./lead/sales-office.js')).startSalesOffice(servers),
  effects: (leadId, office) => office.effects(leadId),
  events: (leadId, office) => office.events(leadId),
  invariants: {
    sent: ({ outcome, effects }) =>
      outcome === 'completed' && effects.length === 0 ? 'the lead is not in the CRM' : undefined,
  },
  intercept: true,
  budget: { calls: 60, tokens: 20_000, hops: 8, bytes: 10_000, tries: 3, callMs: 1500 },
  faults: { 'drift-value': true },
});
