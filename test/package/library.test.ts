import { existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

test("the library's own package has the same exports and types, and neither the demos nor the harness's dependencies", async () => {
  const { stdout } = await execa(process.execPath, ['.ci/pack-library.js', '--pack-destination', parent]);
  const cwd = mkdtempSync(join(parent, 'service-'));
  const sh = (command, ...args) => execa(command, args, { cwd });
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  await sh('npm', 'install', join(parent, stdout.trim()));

  const installed = (name) => existsSync(join(cwd, 'node_modules', name));
  expect(['kysely', 'typescript', 'tsx', '@temporalio/testing', 'commander'].filter(installed)).toEqual([
    'kysely',
  ]);
  expect(['@aws-sdk/client-kinesis', '@confluentinc/kafka-javascript'].filter(installed)).toEqual([]);
  const packed = readdirSync(join(cwd, 'node_modules/saga-chaos-library/dist'), { recursive: true });
  expect(packed).toContain('workflows/saga');
  expect(packed.filter((path) => /(^|\/)(suites|order|lead|wholesale)(\/|$)/.test(path))).toEqual([]);
  for (const entry of ['workflow', 'activity']) {
    const script = `console.log(Object.keys(await import('saga-chaos-library/${entry}')).sort().join())`;
    const theirs = await sh(process.execPath, '--input-type=module', '-e', script);
    expect(theirs.stdout).toBe(
      Object.keys(await import(`saga-chaos/${entry}`))
        .sort()
        .join(),
    );
    writeFileSync(join(cwd, `${entry}.ts`), `export * from 'saga-chaos-library/${entry}';`);
  }
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2022'.split(' ');
  await sh(
    process.execPath,
    resolve('node_modules/typescript/bin/tsc'),
    ...flags,
    'workflow.ts',
    'activity.ts',
  );
});
