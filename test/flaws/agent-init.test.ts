// A chat agent of the usual shape: one activity asks the model, and another runs whichever tool that names.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const FILES = {
  'src/workflows.ts': `import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';
    import type * as activities from './activities';
    const { askModel, runTool } = proxyActivities<typeof activities>({ startToCloseTimeout: '1 minute' });
    export async function chat(): Promise<void> {
      const input: object[] = [];
      let [prompted, ended] = [false, false];
      setHandler(defineSignal<[string]>('prompt'), (content) => { input.push({ role: 'user', content }); prompted = true; });
      setHandler(defineSignal('end'), () => { ended = true; });
      setHandler(defineSignal('debug'), () => {});
      for (;;) {
        await condition(() => prompted || ended);
        if (ended) return;
        prompted = false;
        for (let item; (item = await askModel(input)).type === 'function_call'; )
          input.push(item, { type: 'function_call_output', call_id: item.call_id, output: await runTool({ name: item.name }) });
      }
    }`,
  'src/activities.ts': `async function call(url: string, body?: object): Promise<any> {
      const response = await fetch(url, { method: body ? 'POST' : 'GET', body: JSON.stringify(body),
        headers: { 'content-type': 'application/json' }, signal: AbortSignal.timeout(1000) });
      if (!response.ok) throw new Error(String(response.status));
      return response.json();
    }
    const tools = ['balance', 'transfer'].map((name) => ({ type: 'function', name, parameters: { type: 'object' } }));
    export const askModel = async (input: object[]) => (await call('https://models.test/v1/responses', { model: 'any', input, tools })).output[0];
    export async function runTool({ name }: { name: string }): Promise<string> {
      await call('https://bank.test/' + name, name === 'transfer' ? { cents: 500 } : undefined);
      return 'done';
    }`,
};

const parent = scratchFolder();

test('init takes a chat in turns and names its tools, and the search finds the transfer that is repeated', async () => {
  const folder = project(parent, FILES);
  const { cli, run } = commandIn(folder);
  const { exitCode, stderr } = await cli(['init']);
  expect(exitCode, stderr).toBe(0);

  const suite = readFileSync(join(folder, 'chat.suite.ts'), 'utf8');
  expect(suite).toMatch(/signal\('prompt', .*\);\s+await idle\(\);\s+await workflow.signal\('end'\);\s+},/);
  expect(suite).toMatch(/intercept: true,[^]*budget: { tokens: \d+000 },[^]*tools: { runTool: '0.name' },/);
  expect(suite).toMatch(/steps: {\s+transfer: null,\s+},[^]*reads: \['askModel', 'balance'\]/);

  const { report } = await run(['run', '--max-trials=25', '--repeat=1']);
  expect(report.findings.map(({ id }) => id)).toContain('chat/once/transfer');
  const onModel = report.trials.flatMap(({ plan }) =>
    plan.faults.filter(({ at }) => at.activity === 'askModel'),
  );
  expect(onModel.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['http-429', 'http-500']));
});

test("init --again keeps the user's model and messages, with what they use", async () => {
  const folder = project(parent, FILES);
  const model = 'model: ({ messages }) => (messages.length > 1 ? { answer: "ok" } : { calls: [CALL] }),';
  const interact =
    "async interact(workflow, { idle }) { await workflow.signal('prompt', 'Pay'); await idle(); await workflow.signal('end'); },";
  writeFileSync(
    join(folder, 'chat.suite.ts'),
    `const NAME = 'transfer'; const CALL = { name: NAME, arguments: {} }; const UNUSED = 1;
    export default { workflowsPath: './src/workflows.ts', workflow: 'chat', stubs: { askModel: UNUSED }, input: () => [], ${model} ${interact} };`,
  );
  const { exitCode, stderr } = await commandIn(folder).cli(['init', '--again']);
  expect(exitCode, stderr).toBe(0);
  const suite = readFileSync(join(folder, 'chat.suite.ts'), 'utf8');
  for (const part of [model, interact, "const NAME = 'transfer';", 'transfer: null'])
    expect(suite).toContain(part);
  expect(suite).not.toMatch(/UNUSED|balance/);
});
