import { resolve } from 'node:path';
import { ESLint } from 'eslint';
import { execa } from 'execa';
import ts from 'typescript-eslint';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const eslint = new ESLint({ overrideConfig: ts.configs.disableTypeChecked });

test.each([
  ['workflows/saga/a.ts', '../../chaos/index.js', true],
  ['workflows/saga/a.ts', '../../activities/index.js', true],
  ['workflows/saga/a.ts', 'pg', true],
  ['workflows/saga/a.ts', '@temporalio/workflow', false],
  ['activities/a.ts', '../suites/order.js', true],
  ['chaos/a.ts', '../suites/order.js', true],
  ['chaos/a.ts', '../workflows/index.js', true],
  ['suites/a.ts', '../chaos/core/plan.js', true],
  ['suites/a.ts', '../chaos/index.js', false],
  ['suites/order/workflows/a.ts', 'pg', true],
  ['suites/order/workflows/a.ts', '../../../workflows/saga/keys.js', true],
  ['suites/order/workflows/a.ts', '../../../workflows/index.js', false],
  ['suites/order/activities/a.ts', '../../../chaos/index.js', true],
])('%s importing %s is refused: %s', async (filePath, from, refused) => {
  const [{ messages }] = await eslint.lintText(`export { a } from '${from}';\n`, { filePath });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(
    refused ? ['@typescript-eslint/no-restricted-imports'] : [],
  );
});

const scratch = scratchFolder();

test.each([
  ['downward', { 'run/a': '../core/b', 'core/b': '' }, []],
  ['upward', { 'core/a': '../run/b', 'run/b': '' }, ['layer-core']],
  ['sideways', { 'invariants/a': '../faults/b', 'faults/b': '' }, ['layer-invariants']],
  ['in a circle', { 'run/a': './b', 'run/b': './a' }, ['no-circle']],
  [
    'from a folder that has no layer',
    { 'run/a': '../misc/b', 'misc/b': '' },
    ['layer-run', 'outside-the-layers'],
  ],
])("the harness's layers, given an import of a type %s", async (_, imports, rules) => {
  const text = (from) =>
    `${from && `import type { T as U } from '${from}.js';`}\nexport type T = ${from ? 'U' : 1};`;
  const cwd = project(
    scratch,
    Object.fromEntries(Object.entries(imports).map(([file, from]) => [`chaos/${file}.ts`, text(from)])),
  );
  const { stdout } = await execa(
    resolve('node_modules/.bin/depcruise'),
    ['chaos', '-T', 'json', '-c', resolve('.dependency-cruiser.js')],
    { cwd },
  );
  expect(
    JSON.parse(stdout)
      .summary.violations.map(({ rule }) => rule.name)
      .sort(),
  ).toEqual(rules);
});
