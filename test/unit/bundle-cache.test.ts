import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test, vi } from 'vitest';
import { cachedBundle } from '../../dist/chaos/engines/temporal/bundle-cache.js';
import { bundleSuite } from '../../dist/chaos/engines/temporal/bundle.js';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const at = (name) => join(folder, name);
const BUNDLES = at('cache/saga-chaos/bundles');

function save(name, text) {
  mkdirSync(dirname(at(name)), { recursive: true });
  writeFileSync(at(name), text);
  // Neither a file's time nor its size may be what gives a change away.
  utimesSync(at(name), 1, 1);
}

/** After a moment, since the bundle of files that have only just changed is not kept. */
const bundled = async () =>
  (await sleep(100)) ??
  bundleSuite({ file: at('a.suite.ts'), workflowsPath: at('flows.js'), definition: {} }, 'none');

beforeAll(async () => {
  vi.stubEnv('XDG_CACHE_HOME', at('cache'));
  save('flows.js', "export * from './steps'; export * from 'helper'; export * from './linked/index.js';");
  save('steps.js', "export const step = 'step-one';");
  save('node_modules/helper/package.json', '{"name":"helper","version":"1.0.0"}');
  save('node_modules/helper/index.js', "export const help = 'help-one';");
  for (const name of ['one', 'two']) save(`${name}/index.js`, `export const link = 'link-${name}';`);
  symlinkSync('one', at('linked'));
  await bundled();
});

test('unchanged workflows are not bundled again', async () => {
  const written = () => readdirSync(BUNDLES).map((name) => statSync(join(BUNDLES, name)).mtimeMs);
  const before = written();
  expect(await bundled()).toContain('step-one');
  expect([before.length, written()]).toEqual([1, before]);
});

test.each([
  ['an imported file changes', () => save('steps.js', "export const step = 'step-two';"), 'step-two'],
  ['a new file takes its place', () => save('steps.ts', "export const step = 'step-new';"), 'step-new'],
  [
    'a package is patched',
    () => save('node_modules/helper/index.js', "export const help = 'help-two';"),
    'help-two',
  ],
  ['a link moves', () => (rmSync(at('linked')), symlinkSync('two', at('linked'))), 'link-two'],
  ['the cache is cut short', () => writeFileSync(join(BUNDLES, readdirSync(BUNDLES)[0]), '{"co'), 'link-two'],
])('they are when %s', async (_, change, text) => {
  change();
  expect(await bundled()).toContain(text);
});

const builtFrom = (code, ...files) => ({
  code,
  compilation: { fileDependencies: files, missingDependencies: [], contextDependencies: new Set() },
});

test('a bundle whose file changed while it was built is not kept', async () => {
  await cachedBundle({}, async () => (save('racing.js', 'new'), builtFrom('old', at('racing.js'))));
  expect(await cachedBundle({}, async () => builtFrom('new'))).toBe('new');
});

test('only the newest bundles are kept', async () => {
  for (let index = 0; index < 25; index++) await cachedBundle({ index }, async () => builtFrom('code'));
  expect(readdirSync(BUNDLES)).toHaveLength(20);
});

test('workflows are bundled from a folder that is reached through a link', async () => {
  symlinkSync('one', at('alias'));
  const suite = { file: at('alias/a.suite.ts'), workflowsPath: at('alias/index.js'), definition: {} };
  expect(await bundleSuite(suite, 'none')).toContain('link-one');
});
