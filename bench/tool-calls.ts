// Tool calls as agents commonly make them, beside the same calls through the invoker, under network faults.
// The model is scripted: it asks for the tool, asks again after an error, and gives up after three.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { request } from 'undici';
import { createInvoker, toolFailureOf } from '../activities/index.js';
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

const SCENARIOS: [name: string, fault?: Toxic | string, share?: number][] = [
  ['no fault'],
  ['latency of 1,800 ± 400 ms', { type: 'latency', attributes: { latency: 1800, jitter: 400 } }],
  ['latency of 2,500 ± 500 ms', { type: 'latency', attributes: { latency: 2500, jitter: 500 } }],
  ['25% of replies reset', { type: 'reset_peer', attributes: { timeout: 0 } }, 0.25],
  ['10% of connections dropped', { type: 'timeout', attributes: { timeout: 5000 } }, 0.1],
  [
    'slices of 128 bytes',
    { type: 'slicer', attributes: { average_size: 128, size_variation: 0, delay: 10_000 } },
  ],
  ['a link of 2 KB/s', { type: 'bandwidth', attributes: { rate: 2 } }],
  ['25% HTML 504s', 'http-504=25%'],
];

/** Resolves to what the model is told. Executions with an even number read, and the others write. */
type UseTool = (id: number) => Promise<string>;

const naive =
  (url: string): UseTool =>
  (id) =>
    fetch(url, { method: 'POST', body: JSON.stringify({ id }) })
      .then((response) => response.text())
      .catch((error: Error) => error.stack!);

function hardened(url: string, replica: string): UseTool {
  const invoker = createInvoker({ concurrency: AT_ONCE });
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

  let [calls, duplicates, written] = [0, 0, new Set<number>()];
  const service = await listen(
    createServer((incoming, response) => {
      json(incoming).then(
        (body) => {
          const { id } = body as { id: number };
          calls++;
          if (id % 2 === 1 && written.has(id) && !incoming.headers['idempotency-key']) duplicates++;
          written.add(id);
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
  for (const [index, [name, fault, share = 1]] of SCENARIOS.entries()) {
    const faults = typeof fault === 'string' ? [fault] : [];
    const behind =
      faults.length > 0
        ? await listen(createSidecar(new URL(service), { faults, seed: 1, log() {} }))
        : service;
    const url = `http://127.0.0.1:${await api.createProxy(`tool-${index}`, '127.0.0.1:0', new URL(behind).host)}`;
    if (typeof fault === 'object') await api.addToxic(`tool-${index}`, 'bench', 'downstream', fault, share);

    for (const [caller, use] of Object.entries({ naive: naive(url), hardened: hardened(url, service) })) {
      [calls, duplicates, written] = [0, 0, new Set()];
      const results = await pLimit(AT_ONCE).map(
        Array.from({ length: EXECUTIONS }, (_, id) => id),
        (id) => execute(id, use),
      );
      const done = (parity: number): string =>
        `${((200 * results.filter((each, id) => each.done && id % 2 === parity).length) / EXECUTIONS).toFixed(1)}%`;
      const p95 = results.map(({ ms }) => ms).sort((a, b) => a - b)[Math.floor(0.95 * EXECUTIONS)]!;
      const tokens = results.reduce((sum, each) => sum + each.tokens, 0);
      const counts = [p95, calls, tokens, duplicates].map((count) => Math.round(count).toLocaleString('en'));
      console.log(`| ${[name, caller, done(0), done(1), ...counts].join(' | ')} |`);
    }
  }
  return 0;
});
