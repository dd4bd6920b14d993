import { resolve } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { startScriptedModel } from 'saga-chaos/harness';
import { commandIn } from '../support/cli.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';
import { startSmallModel } from './small-model.ts';

const { run } = commandIn(scratchFolder());
const host = serverHost();
vi.setConfig({ testTimeout: 120 * 60_000 });

beforeAll(async () => {
  if (!process.env.MODEL_URL) Object.assign(process.env, await startSmallModel(host));
  if (!process.env.MODEL_NAME) throw new Error('MODEL_URL needs MODEL_NAME. See docs/development.md.');
});

/** What a client can tell of a reply's form, apart from its words. */
async function formOf(baseUrl, stream) {
  const { MODEL_NAME, MODEL_API_KEY = 'none' } = process.env;
  const response = await fetch(`${baseUrl}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${MODEL_API_KEY}` },
    body: JSON.stringify({
      ...{ model: MODEL_NAME, max_tokens: 3, messages: [{ role: 'user', content: 'Count to twenty.' }] },
      ...(stream && { stream, stream_options: { include_usage: true } }),
    }),
  });
  const text = await response.text();
  const documents = (stream ? text.match(/(?<=^data: )\{.*/gm) : [text]).map((each) => JSON.parse(each));
  const choices = documents.flatMap((each) => each.choices);
  return {
    type: response.headers.get('content-type').split(';')[0],
    objects: new Set(documents.map(({ object }) => object)),
    role: (choices[0].message ?? choices[0].delta).role,
    end: choices.at(-1).finish_reason,
    usage: ['prompt', 'completion', 'total'].map((part) => typeof documents.at(-1).usage[`${part}_tokens`]),
    choicesBesideUsage: documents.at(-1).choices.length,
  };
}

test.for([false, true])(
  'the scripted model answers in the real form (streamed: %s)',
  async (stream, { onTestFinished }) => {
    const scripted = await startScriptedModel();
    onTestFinished(scripted.close);
    expect(await formOf(scripted.baseUrl, stream)).toEqual(await formOf(process.env.MODEL_URL, stream));
  },
);

test.each([
  ['order', false],
  ['order', true],
  ['lead', false],
  ['lead', true],
])('ten %s sagas end well, within budget and with valid ledgers (streamed: %s)', async (SUITE, stream) => {
  const { exitCode, report, stdout } = await run(['experiment', resolve('test/model/real-model.ts')], {
    env: { SUITE, STREAM: String(stream) },
  });
  console.log(stdout);
  expect([report.error, report.findings, exitCode]).toEqual([undefined, [], 0]);
  const { sagas } = report.experiments[0];
  // No tokens would mean that the fallbacks answered for a model that was never reached.
  const sound = ({ outcome, tokens }) => ['completed', 'compensated'].includes(outcome) && tokens > 0;
  expect(sagas.filter(sound)).toHaveLength(10);
});
