import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
const dist = (name) => `(await import('${pathToFileURL(`dist/chaos/${name}.js`)}'))`;

async function evaluate(code, files) {
  const args = ['--input-type=module', '-e', `console.log(JSON.stringify(${code}))`];
  return JSON.parse((await execa(process.execPath, args, { cwd: project(parent, files) })).stdout);
}

test.concurrent('a byte order mark hides no dependency, and an indented comment no variable', async () => {
  const services = await evaluate(
    `${dist('init/services')}.servicesOf(new ${dist('init/project')}.Project())`,
    {
      'package.json': '\ufeff{ "dependencies": { "pg": "8" } }',
      '.env.example': '\ufeffSHOP_MODE=fast\r\n  # The region.\r\nSHOP_REGION=north\r\n',
      'db.js': "import knex from 'knex'; knex(process.env.SHOP_MODE, process.env.SHOP_REGION);",
    },
  );
  expect(services).toEqual({ postgres: true, env: { SHOP_MODE: 'fast', SHOP_REGION: 'north' } });
});

test.concurrent('a suite in TypeScript loads beside a package.json with a byte order mark', async () => {
  const suite = await evaluate(
    `await ${dist('suite/import-suite')}.importSuite(process.cwd() + '/a.suite.ts')`,
    {
      'package.json': '\ufeff{ "type": "module" }',
      'a.suite.ts': "export default { workflow: 'trip' as string };",
    },
  );
  expect(suite).toEqual({ workflow: 'trip' });
});
