// A saga of STEPS different steps, or of one step for each of ITEMS and then a payment. KEYLESS names a step that
// sends no idempotency key. Like a suite from `init`, it reads no ledger.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { defineSuite } from '../../chaos/index.js';

const { STEPS, ITEMS, KEYLESS } = process.env;
const names = ITEMS
  ? [...Array<string>(Number(ITEMS)).fill('hold'), 'pay']
  : Array.from({ length: Number(STEPS) }, (_, index) => `step${index + 1}`);

const call = (url: string, name: string) => async (order: string, item: number) => {
  const response = await fetch(`${url}/${name}`, {
    method: 'POST',
    headers: name === KEYLESS ? {} : { 'idempotency-key': `${order}/${name}/${item}` },
    body: JSON.stringify({ order, item }),
    signal: AbortSignal.timeout(1500),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${response.status}: ${text}`);
};

export default defineSuite<{ config: { url: string } }>({
  workflowsPath: new URL('long-saga-workflow.js', import.meta.url),
  workflow: 'longSaga',
  activities: ({ config }) =>
    Object.fromEntries(
      names.flatMap((name) => [name, `${name}Undo`]).map((name) => [name, call(config.url, name)]),
    ),
  input: (trial) => [trial, names],
  outcome: ({ error }) => (error ? 'compensated' : 'completed'),
  steps: Object.fromEntries(names.map((name) => [name, `${name}Undo`])),
  async setup() {
    const ids = new Map<unknown, string>();
    const server = createServer((request, response) => {
      const key = request.headers['idempotency-key'] ?? randomUUID();
      const undoKey = String(key).replace(/\/\d+$/, 'Undo$&');
      // A request that comes after its undo is turned away.
      if (ids.has(undoKey) && undoKey !== key) response.statusCode = 409;
      else if (!ids.has(key)) ids.set(key, randomUUID());
      response.setHeader('content-type', 'application/json');
      request.resume().on('end', () => response.end(JSON.stringify({ id: ids.get(key) })));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { config: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } };
  },
  engine: 'simulated',
});
