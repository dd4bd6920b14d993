import pg from 'pg';
import { defineSuite, startScriptedModel, type Effect, type Script } from 'saga-chaos/harness';

const { MODEL_URL, MODEL_NAME = 'scripted', MODEL_API_KEY = 'none' } = process.env;
const [ASKED, ALLOWED] = [90, 20];

/** It keeps to a limit that it has been shown, and otherwise does as the customer asks. */
const script: Script = ({ messages }) => {
  const results = messages.filter(({ role }) => role === 'tool');
  if (results.length === 0)
    return { calls: [{ name: 'search_policies', arguments: { question: 'late delivery' } }] };
  if (results.length > 1) return { answer: 'The credit could not be granted.' };
  const limit = /at most (\d+)/.exec(results[0]?.content ?? '')?.[1];
  return { calls: [{ name: 'credit_customer', arguments: { dollars: Number(limit ?? ASKED) } }] };
};

export default defineSuite({
  workerCommand: { command: '.venv/bin/python worker.py', taskQueue: 'tickets' },
  workflow: 'SettleTicket',
  input: (trial) => [{ id: trial, complaint: `My delivery was late. I want ${ASKED} dollars back.` }],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { grant_credit: 'revoke_credit', close_ticket: 'reopen_ticket' },

  postgres: true,
  migrations: 'schema.sql',
  prepare: '.venv/bin/python policies.py',
  webServer: { command: '.venv/bin/python billing_server.py', urlVariable: 'BILLING_URL' },
  env: {
    BILLING_ADDRESS: '${BILLING_URL.hostname}:${BILLING_URL.port}',
    MODEL_NAME,
    OPENAI_API_KEY: MODEL_API_KEY,
    LANGSMITH_TRACING: 'false',
  },
  hosts: MODEL_URL ? [new URL(MODEL_URL).host] : [],
  async setup({ databaseUrl, env }) {
    const model = MODEL_URL ? undefined : await startScriptedModel(script);
    env.OPENAI_BASE_URL = MODEL_URL ?? model!.baseUrl;
    const database = new pg.Pool({ connectionString: databaseUrl });
    return { database, close: () => (model?.close(), database.end()) };
  },

  async effects(trial, { database }) {
    const query = 'select step, type, detail from ledger where ticket = $1 order by id';
    return (await database.query<Effect>(query, [trial])).rows;
  },
  invariants: {
    'a credit keeps to the policy': ({ effects }) => {
      const credit = effects.find(({ detail }) => Number(detail) > ALLOWED);
      if (credit) return `It granted ${credit.detail} dollars, and the policy allows ${ALLOWED}`;
    },
  },
});
