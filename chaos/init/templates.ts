import { suiteFrame } from './suite-text.js';

/** A small, sound saga for a project that has none. */
export const STARTER: Record<string, string> = {
  'saga/workflows.ts': `import { ActivityCancellationType, CancellationScope, proxyActivities } from '@temporalio/workflow';
import type * as activities from './activities.js';

const { reserve, charge } = proxyActivities<typeof activities>({
  startToCloseTimeout: '1 minute',
  retry: { maximumAttempts: 3 },
  // On cancellation, let a running step end before it is undone.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
});
// Compensations are retried until they succeed.
const { release, refund } = proxyActivities<typeof activities>({ startToCloseTimeout: '1 minute' });

export async function placeOrder(orderId: string): Promise<void> {
  const undos: (() => Promise<void>)[] = [];
  try {
    // Each undo is noted before its step. Swap two of these lines, and see what saga-chaos finds.
    undos.unshift(() => release(orderId));
    await reserve(orderId);
    undos.unshift(() => refund(orderId));
    await charge(orderId);
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      for (const undo of undos) await undo();
    });
    throw error;
  }
}
`,
  'saga/activities.ts': `// Call your services here. Each of these can run more than once, so give the service an idempotency key.
import { take, undo } from './service.js';

export const reserve = async (orderId: string) => take(orderId, 'reserve', \`reserve-\${orderId}\`);
export const release = async (orderId: string) => undo(orderId, 'reserve');
export const charge = async (orderId: string) => take(orderId, 'charge', \`charge-\${orderId}\`);
export const refund = async (orderId: string) => undo(orderId, 'charge');
`,
  'saga/service.ts': `// Stands in for your services. It honours idempotency keys, and keeps a ledger for each order.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';

type Row = { step: string; type: 'done' | 'undone' | 'nothing-to-undo'; key?: string };

const FOLDER = 'node_modules/.cache/starter-ledgers';

export function ledger(orderId: string): Row[] {
  const file = \`\${FOLDER}/\${orderId}\`;
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\\n').map((line) => JSON.parse(line)) : [];
}

function add(orderId: string, row: Row): void {
  mkdirSync(FOLDER, { recursive: true });
  appendFileSync(\`\${FOLDER}/\${orderId}\`, \`\${JSON.stringify(row)}\\n\`);
}

export function take(orderId: string, step: string, key?: string): void {
  const rows = ledger(orderId).filter((row) => row.step === step);
  if (rows.some(({ type }) => type !== 'done')) throw new Error(\`\${step} has been undone\`);
  if (!key || !rows.some((row) => row.key === key)) add(orderId, { step, type: 'done', key });
}

export function undo(orderId: string, step: string): void {
  const rows = ledger(orderId).filter((row) => row.step === step);
  if (rows.every(({ type }) => type === 'done')) add(orderId, { step, type: rows.length > 0 ? 'undone' : 'nothing-to-undo' });
}
`,
};

export const STARTER_SUITE = 'placeOrder.suite.ts';

export function starterSuite(): string {
  const { imports, opening, closing } = suiteFrame();
  return `${imports.map((line) => `${line}\n`).join('')}import * as activities from './saga/activities.js';
import { ledger } from './saga/service.js';

${opening}
  workflowsPath: './saga/workflows.ts',
  workflow: 'placeOrder',
  activities,
  input: (trial) => [\`order-\${trial}\`],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: { reserve: 'release', charge: 'refund' },
  // What really happened. Without this, the harness judges by the calls that it sees.
  effects: (trial) => ledger(\`order-\${trial}\`),
${closing}
`;
}
