import { defineSuite, startScriptedModel, type Effect, type Script } from 'saga-chaos/harness';
import * as activities from './src/activities.js';

const { MODEL_URL } = process.env;

/** It calls the tool until that has worked. */
const script: Script = ({ messages }) =>
  messages.some(({ role, content }) => role === 'tool' && content === 'Held')
    ? { answer: 'Your room is held.' }
    : { calls: [{ name: 'holdRoom', arguments: { beds: 2 } }] };

export default defineSuite({
  workflowsPath: './src/workflows.ts',
  workflow: 'bookStay',
  env: { LANGSMITH_TRACING: 'false' },
  activities,
  input: (trial) => [trial],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { holdRoom: 'releaseRoom', chargeCard: 'refundCard' },
  engine: 'simulated',

  webServer: { command: 'node hotel.mjs', urlVariable: 'HOTEL_URL' },
  hosts: MODEL_URL ? [new URL(MODEL_URL).host] : [],
  async setup({ env }) {
    const model = MODEL_URL ? undefined : await startScriptedModel(script);
    env.MODEL_URL = MODEL_URL ?? model!.baseUrl;
    return { close: () => model?.close() };
  },
  intercept: true,
  budget: { calls: 40, tokens: 10_000, tries: 2 },

  async effects(trial, { env }) {
    const response = await fetch(`${env.HOTEL_URL}/ledger/${trial}`);
    const rows = (await response.json()) as { thing: string; type: Effect['type']; key?: string }[];
    return rows.map(({ thing, type, key }) => ({
      step: thing === 'rooms' ? 'holdRoom' : 'chargeCard',
      type,
      operation: key,
    }));
  },
});
