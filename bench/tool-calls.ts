// Tool calls as agents commonly make them, beside the same calls through the invoker, under network faults.
// The model is scripted: it asks for the tool, asks again after an error, and gives up after three.
// It exits with 1 if the invoker repeats a write, or finishes fewer calls where the service answers in time.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { request } from 'undici';
import { createInvoker, toolFailureOf } from '../activities/index.js';
import type { InvokerOptions } from '../activities/index.js';
import { createSidecar } from '../chaos/run/sidecar.js';
import type { Completion } from '../chaos/protocols/model/completion.js';
import { startScriptedModel } from '../chaos/protocols/model/scripted-model.js';
import { startToxiproxy } from '../chaos/servers/toxiproxy.js';
import { ToxiproxyApi } from '../chaos/network/toxiproxy-api.js';
import type { Toxic } from '../chaos/network/toxiproxy-api.js';
import { listen } from '../suites/shop/http.js';
import { withServers } from './servers.js';

const EXECUTIONS = Number(
  parseArgs({ options: { executions: { type: 'string', default: '1000' } } }).values.executions,
);
const AT_ONCE = 100;
const MOST_ASKS = 3;

interface Scenario {
  name: string;
  fault?: Toxic | string;
  share?: number;
  deadlineMs?: number;
  /** The service is slower than the deadline, so the invoker is meant to give up. */
  late?: boolean;
}

const RESET: Toxic = { type: 'reset_peer', attributes: { timeout: 0 } };
const SLOW: Toxic = { type: 'latency', attributes: { latency: 1800, jitter: 400 } };

const SCENARIOS: Scenario[] = [
  { name: 'no fault' },
  { name: '5% of replies reset', fault: RESET, share: 0.05 },
  { name: '25% of replies reset', fault: RESET, share: 0.25 },
  { name: '50% of replies reset', fault: RESET, share: 0.5 },
  {
    name: '10% of connections dropped',
    fault: { type: 'timeout', attributes: { timeout: 5000 } },
    share: 0.1,
  },
  {
    name: 'slices of 128 bytes',
    fault: { type: 'slicer', attributes: { average_size: 128, size_variation: 0, delay: 10_000 } },
  },
  { name: 'a link of 2 KB/s', fault: { type: 'bandwidth', attributes: { rate: 2 } } },
  { name: '25% HTML 504s', fault: 'http-504=25%' },
  { name: 'latency of 1,800 ± 400 ms, deadline of 4 s', fault: SLOW, deadlineMs: 4000 },
  { name: 'latency of 1,800 ± 400 ms, past the deadline', fault: SLOW, late: true },
];

/** Resolves to what the model is told. Executions with an even number read, and the others write. */
type UseTool = (id: number) => Promise<string>;

const naive =
  (url: string): UseTool =>
  (id) =>
    fetch(url, { method: 'POST', body: JSON.stringify({ id }) })
      .then((response) => response.text())
      .catch((error: Error) => error.stack!);

function hardened(url: string, options: InvokerOptions, replica?: string): UseTool {
  const invoker = createInvoker({ concurrency: AT_ONCE, ...options });
  return (id) =>
    invoker
      .invoke({ url, replica, body: { id }, read: id % 2 === 0, key: `k${id}` })
      .catch(toolFailureOf)
      .then((result) => JSON.stringify(result));
}

const succeeded = (told?: string | null): boolean => told?.startsWith('{"done"') ?? false;

await withServers(async (host) => {
  const api = new ToxiproxyApi(await startToxiproxy(host));
  const model = await startScriptedModel(({ messages }) => {
    const told = messages.filter(({ role }) => role === 'tool');
    return succeeded(told.at(-1)?.content) || told.length === MOST_ASKS
      ? { answer: 'finished' }
      : { calls: [{ name: 'tool', arguments: {} }] };
  });

  // The service takes a write once for each key, and every time if there is none.
  let [calls, duplicates, written] = [0, 0, new Map<number, unknown>()];
  const service = await listen(
    createServer((incoming, response) => {
      json(incoming).then(
        (body) => {
          const { id } = body as { id: number };
          calls++;
          const key = incoming.headers['idempotency-key'];
          if (id % 2 === 1 && written.has(id) && (!key || key !== written.get(id))) duplicates++;
          written.set(id, key);
          // Toxiproxy draws its share for each connection, so each call gets a new one.
          response
            .writeHead(200, { connection: 'close', 'content-type': 'application/json' })
            .end(JSON.stringify({ done: true, text: 'x'.repeat(1000) }));
        },
        () => response.destroy(),
      );
    }),
  );

  async function execute(id: number, use: UseTool): Promise<{ done: boolean; ms: number; tokens: number }> {
    const messages: object[] = [{ role: 'user', content: 'Use the tool.' }];
    const result = { done: false, ms: 0, tokens: 0 };
    for (;;) {
      const { body } = await request(`${model.baseUrl}/chat/completions`, {
        method: 'POST',
        body: JSON.stringify({ model: model.name, messages }),
      });
      const {
        choices: [{ message }],
        usage,
      } = (await body.json()) as Completion;
      result.tokens += usage!.total_tokens;
      if (!message.tool_calls) return result;
      const startedAt = performance.now();
      const content = await use(id);
      Object.assign(result, { done: succeeded(content), ms: result.ms + performance.now() - startedAt });
      messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0]!.id, content });
    }
  }

  console.log(
    `The model is scripted. ${EXECUTIONS} executions a row, ${AT_ONCE} at once; half read, half write.\n`,
  );
  console.log(
    '| fault | caller | reads done | writes done | p95 in the tool, ms | calls that arrived | tokens | duplicates |\n|---|---|---|---|---|---|---|---|',
  );
  const misses: string[] = [];
  for (const [index, { name, fault, share = 1, deadlineMs, late }] of SCENARIOS.entries()) {
    const faults = typeof fault === 'string' ? [fault] : [];
    const behind =
      faults.length > 0
        ? await listen(createSidecar(new URL(service), { faults, seed: 1, log() {} }))
        : service;
    const url = `http://127.0.0.1:${await api.createProxy(`tool-${index}`, '127.0.0.1:0', new URL(behind).host)}`;
    if (typeof fault === 'object') await api.addToxic(`tool-${index}`, 'bench', 'downstream', fault, share);

    const callers = {
      naive: naive(url),
      hardened: hardened(url, { deadlineMs }, service),
      // It has no more attempts than the naive caller, and no replica, so chance decides which of the two is ahead.
      ...(share < 1 && { 'one attempt': hardened(url, { attempts: 1 }) }),
    };
    const finished: Record<string, [reads: number, writes: number]> = {};
    for (const [caller, use] of Object.entries(callers)) {
      [calls, duplicates, written] = [0, 0, new Map<number, unknown>()];
      const results = await pLimit(AT_ONCE).map(
        Array.from({ length: EXECUTIONS }, (_, id) => id),
        (id) => execute(id, use),
      );
      const done = (parity: number): number =>
        results.filter((each, id) => each.done && id % 2 === parity).length;
      finished[caller] = [done(0), done(1)];
      const shares = finished[caller].map((count) => `${((200 * count) / EXECUTIONS).toFixed(1)}%`);
      const p95 = results.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(0.95 * EXECUTIONS)]!;
      const tokens = results.reduce((sum, each) => sum + each.tokens, 0);
      const counts = [p95, calls, tokens, duplicates].map((count) => Math.round(count).toLocaleString('en'));
      console.log(`| ${[name, caller, ...shares, ...counts].join(' | ')} |`);
      if (caller !== 'naive' && duplicates > 0) misses.push(`${name}: the invoker repeated a write`);
    }
    if (!late && finished.hardened!.some((count, kind) => count < finished.naive![kind]!))
      misses.push(`${name}: the invoker finished fewer calls than the naive caller`);
  }
  for (const miss of misses) console.error(miss);
  return misses.length > 0 ? 1 : 0;
});
