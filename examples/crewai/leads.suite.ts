import { defineSuite, startScriptedModel, type Effect, type Script } from 'saga-chaos/harness';

const { MODEL_URL, MODEL_NAME = 'scripted', MODEL_API_KEY = 'none' } = process.env;

/** It asks the tool again until it has a number of employees to go by, or has no tool left. */
const script: Script = ({ messages, tools }) => {
  const text = messages.map(({ content }) => content).join('\n');
  const employees = /"employees": ?(\d+)/.exec(text)?.[1];
  if (employees || tools.length === 0) return { answer: { qualified: Number(employees) > 100 } };
  return { calls: [{ name: 'look_up_company', arguments: { lead: /the lead (\w+)\./.exec(text)?.[1] } }] };
};

export default defineSuite({
  workerCommand: {
    command: '.venv/bin/python worker.py',
    taskQueue: 'leads',
    timeout: 120_000,
    processes: 2,
  },
  workflow: 'QualifyLead',
  input: (trial) => [trial],
  outcome: ({ result }) => (result ? 'completed' : 'compensated'),
  steps: { open_deal: 'drop_deal' },
  reads: ['qualify'],

  webServer: { command: '.venv/bin/python crm.py', urlVariable: 'CRM_URL' },
  env: {
    MODEL_NAME,
    OPENAI_API_KEY: MODEL_API_KEY,
    OTEL_SDK_DISABLED: 'true',
    CREWAI_DISABLE_TELEMETRY: 'true',
    CREWAI_DISABLE_VERSION_CHECK: 'true',
    CREWAI_TRACING_ENABLED: 'false',
  },
  hosts: MODEL_URL ? [new URL(MODEL_URL).host] : [],
  async setup({ env }) {
    const model = MODEL_URL ? undefined : await startScriptedModel(script);
    env.MODEL_URL = MODEL_URL ?? model!.baseUrl;
    return { close: () => model?.close() };
  },
  intercept: true,
  budget: { calls: 30, tokens: 10_000, tries: 2 },

  async effects(trial, { env }) {
    const response = await fetch(`${env.CRM_URL}/ledger/${trial}`);
    return ((await response.json()) as Effect['type'][]).map((type) => ({ step: 'open_deal', type }));
  },
});
