import type { Suite } from '../../../chaos/index.js';
import type { Ending } from '../races/saga.js';
import { backOfficeActivities, STEPS, type Mistakes } from './activities.js';
import { startBackOffice, type BackOffice } from './back-office.js';
import type * as workflows from './workflows.js';

/** Every suite turns on all that a service can do, and so says nothing of where its bug is. */
export function serviceSuite(
  workflow: keyof typeof workflows,
  steps: (keyof typeof STEPS)[],
  mistakes?: Mistakes,
): Suite<BackOffice> {
  return {
    workflowsPath: new URL('workflows.js', import.meta.url),
    workflow,
    activities: ({ config }) => backOfficeActivities(config, mistakes),
    inputs: { success: { args: (trial) => [trial] } },
    outcome: ({ result }) => (result as Ending | undefined) ?? 'failed',
    steps: Object.fromEntries(steps.map((step) => [step, STEPS[step]])),
    reads: ['readAddress', 'hasAccount'],
    setup: startBackOffice,
    effects: (trial, office) => office.effects(trial),
    faults: { 'pending-reply': true, 'partial-batch': true, 'stale-read': true, 'message-swap': true },
  };
}
