// What the planted agent bugs vary: a small agent written without the library, on the scripted model.
import { startScriptedModel } from '../../../chaos/index.js';
import type { Effect, Script, Suite } from '../../../chaos/index.js';
import { serve } from '../../shop/http.js';
import { DEADLINE_MS, plainActivities } from './plain-activities.js';
import type { AgentParts } from './plain-activities.js';

export interface Office {
  config: { baseUrl: string; crm: string };
  ledger: Map<string, (Effect & { key: unknown })[]>;
  close(): void;
}

/** As models do, it asks once more for a tool that has failed. */
const persistent: Script = ({ messages }) => {
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function));
  const failed = messages.at(-1)!.content?.startsWith('{"error"');
  return failed && calls.at(-1)!.name !== calls.at(-2)?.name ? { calls: calls.slice(-1) } : undefined;
};

async function startOffice(): Promise<Office> {
  const ledger: Office['ledger'] = new Map();
  const model = await startScriptedModel(persistent);
  const crm = await serve(({ url, headers }, body) => {
    const { leadId, text } = body as { leadId: string; text?: string };
    if (url === '/ratings') return Promise.resolve({ status: 200, body: { score: 0.9 } });
    const [rows, key] = [ledger.get(leadId) ?? [], headers['idempotency-key']];
    if (!rows.some((row) => row.key === key))
      ledger.set(leadId, [...rows, { step: 'notify', type: 'done', detail: text, key }]);
    return Promise.resolve({ status: 201, body: { id: leadId } });
  });
  return {
    config: { baseUrl: model.baseUrl, crm: crm.url },
    ledger,
    close: () => (model.close(), crm.close()),
  };
}

export function plainAgent(changes: Partial<AgentParts> = {}): Suite<Office> {
  return {
    workflowsPath: new URL('qualify.js', import.meta.url),
    workflow: 'qualify',
    activities: ({ config }) => plainActivities(config, changes),
    steps: { notify: null },
    reads: ['think', 'rate', 'review'],
    inputs: { success: { args: (trial) => [trial] } },
    outcome: ({ error }) => (error ? 'failed' : 'completed'),
    setup: startOffice,
    effects: (trial, { ledger }) => ledger.get(trial) ?? [],
    intercept: true,
    budget: { calls: 30, tokens: 10_000, tries: 3, callMs: DEADLINE_MS, modelMs: DEADLINE_MS },
  };
}
