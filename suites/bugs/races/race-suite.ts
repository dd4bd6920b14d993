// A suite says what is sent and what the sagas share, and nothing of the moment.
import type { Suite } from '../../../chaos/index.js';
import { marketActivities, STEPS } from './activities.js';
import { startMarket, type Market } from './market.js';
import type { Ending } from './saga.js';
import type * as workflows from './workflows.js';

export function raceSuite(workflow: keyof typeof workflows, ...steps: (keyof typeof STEPS)[]): Suite<Market> {
  return {
    workflowsPath: new URL('workflows.js', import.meta.url),
    workflow,
    activities: ({ config }) => marketActivities(config),
    inputs: { success: { args: (trial) => [trial] } },
    outcome: ({ result }) => (result as Ending | undefined) ?? 'failed',
    steps: Object.fromEntries(steps.map((step) => [step, STEPS[step]])),
    setup: startMarket,
    effects: (trial, market) => market.effects(trial),
  };
}

export function topUps(...ids: string[]): Pick<Suite<Market>, 'interact'> {
  return {
    async interact(workflow) {
      for (const id of ids) await workflow.signal('topUp', id);
    },
  };
}

/** Two orders for an item of which there are this many. */
export function sharedStock(count: number): Pick<Suite<Market>, 'inputs' | 'together' | 'invariants'> {
  return {
    inputs: { success: { args: (trial, { stock }, item) => (stock.set(item!, count), [trial, item]) } },
    together: [['success', 'success']],
    invariants: {
      conserved({ shared, sagas, world }) {
        const rows = sagas.flatMap(({ effects }) => effects.filter(({ step }) => step === 'reserve'));
        const held =
          rows.filter(({ type }) => type === 'done').length -
          rows.filter(({ type }) => type === 'undone').length;
        const left = world.stock.get(shared)!;
        if (left < 0 || left + held !== count)
          return `of ${count} in stock, ${held} are held and ${left} left`;
      },
    },
  };
}
