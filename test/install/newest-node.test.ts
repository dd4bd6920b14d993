// The harness hooks Node's own modules, and each new release of Node changes those.
import { delimiter, dirname, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { condaForge } from '../../dist/chaos/servers/conda-forge.js';
import { findProgram } from '../../dist/chaos/servers/install.js';

const VERSION = '26.10.0';
const NODE = {
  name: 'Node',
  version: VERSION,
  binary: 'node',
  fits: async (node) => (await execa(node, ['--version'])).stdout === `v${VERSION}`,
  sources: [condaForge(`nodejs=${VERSION}`)],
  command: `nvm install ${VERSION}`,
};

const FILES = [
  'test/end-to-end/tutorial.test.ts',
  'test/harness/clients.test.ts',
  'test/unit/sockets.test.ts',
  'test/unit/unseen-work.test.ts',
];

test("a search and the hooks' tests pass on the newest Node", async () => {
  const node = await findProgram(NODE, () => {});
  const { exitCode, all } = await execa(
    node,
    [resolve('node_modules/vitest/vitest.mjs'), 'run', '--maxWorkers=1', ...FILES],
    {
      env: { PATH: dirname(node) + delimiter + process.env.PATH, NO_COLOR: '1' },
      all: true,
      reject: false,
    },
  );
  expect([exitCode, all], all).toEqual([0, expect.stringContaining(`Test Files  ${FILES.length} passed`)]);
});
