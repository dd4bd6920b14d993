import { ESLint } from 'eslint';
import ts from 'typescript-eslint';
import { expect, test } from 'vitest';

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
])('%s importing %s is refused: %s', async (filePath, from, refused) => {
  const [{ messages }] = await eslint.lintText(`export { a } from '${from}';\n`, { filePath });
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(
    refused ? ['@typescript-eslint/no-restricted-imports'] : [],
  );
});
