import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { framesOf } from '../../dist/chaos/core/stack.js';
import { WorkflowSources } from '../../dist/chaos/engines/temporal/workflow-sources.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const path = (name) => join(folder, name);

const FILES = {
  'node_modules/saga-chaos/run.js': "schedule({ run: 'charge' });",
  'helper.js': 'export const call = (name) => activities[name]();',
  'trip.js': [
    "// run: 'charge' comes first.",
    "const steps = saga('trip').step('pay', {",
    "  run: 'charge',",
    "  undo: 'refund' });",
    "const desk = defineAgent({ name: 'desk', tools: {",
    '  book: {} } });',
    'export async function trip() {',
    "  await call('mail');",
  ].join('\n'),
};

for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(path(name)), { recursive: true });
  writeFileSync(path(name), text);
}
const LINKED = resolve('workflows/saga/saga-run.ts');
const map = {
  sources: [LINKED, ...Object.keys(FILES).map(path)],
  sourcesContent: ["run: 'charge'", ...Object.values(FILES)],
};
const sources = new WorkflowSources(
  `//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`,
  'trip',
);

test("a stack's frames are read without the SDK's, whatever is in their paths", () => {
  const stack = `Error: at /not/a/frame:1:1
    at next (/app/node_modules/@temporalio/workflow/src/workflow.ts:9:1)
    at async trip (/my app (old)/trip.ts:18:5)
    at C:\\app\\trip.js:3:1
    at new Promise (<anonymous>)`;
  expect(framesOf(stack)).toEqual(['/my app (old)/trip.ts:18', 'C:\\app\\trip.js:3']);
});

test('the line that names the activity is preferred to the helper that scheduled it', () => {
  const stack = [path('helper.js:1'), path('trip.js:8')];
  expect([sources.inStack(stack, 'mail'), sources.inStack(stack, 'other')]).toEqual([[stack[1]], stack]);
});

test("a step of the library's is found where the user declared it, with the library installed or linked", () => {
  for (const inner of [path('node_modules/saga-chaos/run.js:1'), `${LINKED}:1`])
    expect(sources.inStack([inner, path('trip.js:8')], 'charge')).toEqual([]);
  expect(
    ['charge', 'refund', 'desk.book', 'desk.model', 'none'].map((name) => sources.declaration(name)),
  ).toEqual([...[3, 4, 6, 5].map((line) => path(`trip.js:${line}`)), undefined]);
  expect(sources.workflowFunction()).toBe(path('trip.js:7'));
});
