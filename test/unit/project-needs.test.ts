// What init reads from a project's files, without running any.
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { activityResults } from '../../dist/chaos/init/activities.js';
import { Project } from '../../dist/chaos/init/project.js';
import { servicesOf } from '../../dist/chaos/init/services.js';
import { sourceOf } from '../../dist/chaos/init/source-of.js';
import { valuesFor } from '../../dist/chaos/init/variables.js';
import { findWorkflows } from '../../dist/chaos/init/workflows.js';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const [parent, checkout] = [scratchFolder(), process.cwd()];
afterEach(() => process.chdir(checkout));

function open(files) {
  process.chdir(project(parent, files));
  return new Project();
}
const scripts = (scripts) => ({
  'package.json': JSON.stringify({ scripts }),
  'db.ts': "import pg from 'pg';",
});

test.each([
  [
    'a mock on a port that its callers have written out',
    { 'a.ts': "fetch('http://localhost:4001/pay');", 'mock.js': 'app.listen(process.env.PORT || 4001);' },
    { webServer: { command: 'node mock.js', port: 4001, reuseExistingServer: true } },
  ],
  [
    'a mock behind a variable with a path',
    {
      'a.ts': "process.env.PAY ?? 'http://localhost:4001/v1';",
      'mock.js': 'app.listen(process.env.PORT || 4001);',
    },
    { webServer: { command: 'node mock.js', urlVariable: 'PAY' }, env: { PAY: '${PAY}/v1' } },
  ],
  [
    'a server that is only mentioned in a log line',
    { 'a.ts': "console.log('see http://localhost:4001');", 'site.js': 'app.listen(4001);' },
    {},
  ],
  [
    "a variable that leads to the user's own database",
    {
      ...scripts({}),
      'a.ts': 'const { STORE } = process.env;',
      '.env': '\ufeffSTORE="postgres://me:secret@localhost/real"\r\n',
    },
    { postgres: true, env: { STORE: '${DATABASE_URL}' } },
  ],
  [
    "Prisma's own variables",
    {
      'a.ts': "import { PrismaClient } from '@prisma/client';",
      'prisma/schema.prisma':
        'datasource db {\n provider = "postgresql"\n url = env("POOLED")\n directUrl = env("DIRECT")\n}',
    },
    { postgres: true, env: { POOLED: '${DATABASE_URL}', DIRECT: '${DATABASE_URL}' } },
  ],
  [
    'scripts that migrate and seed',
    scripts({ migrate: 'knex migrate:latest', 'db:seed': 'knex seed:run' }),
    { postgres: true, prepare: ['npm run migrate', 'npm run db:seed'] },
  ],
  [
    'scripts that connect from outside Node',
    scripts({ migrate: 'psql -f x', seed: 'docker exec db x' }),
    { postgres: true },
  ],
  [
    'SQL files',
    { ...scripts({ migrate: 'x' }), 'db/migrations/1.sql': '', 'db/seed.sql': '' },
    { postgres: true, migrations: 'db/migrations/*.sql', seeds: '**/seed*.sql' },
  ],
  [
    'a SQLite file that the code names',
    { 'a.ts': "import Database from 'better-sqlite3'; new Database('./data/shop.db');", 'schema.sql': '' },
    { sqlite: 'data/shop.db', migrations: 'schema.sql' },
  ],
  [
    'a SQLite file behind a variable',
    { 'a.ts': "import '@libsql/client'; process.env.STORE;", '.env': 'STORE=file:shop.sqlite?mode=rwc' },
    { sqlite: 'shop.sqlite', env: { STORE: 'file:${SQLITE_PATH}?mode=rwc' } },
  ],
  [
    'several SQLite files, one of them in a folder that the code joins to its name',
    {
      'a.ts': "import 'sqlite3'; process.env.SHOP; process.env.JOBS; open(join(DATA, 'audit.db'));",
      '.env': 'SHOP=shop.db\nJOBS=./jobs.db',
      'var/audit.db': '',
    },
    {
      sqlite: ['shop.db', 'jobs.db', 'var/audit.db'],
      env: { SHOP: '${SQLITE_PATH}', JOBS: '${SQLITE_PATH_2}' },
    },
  ],
  [
    "Flyway's files, without those that undo",
    {
      ...scripts({}),
      'db/migration/V1__a.sql': '',
      'db/migration/U1__a.sql': '',
      'db/migration/R__b.sql': '',
    },
    { postgres: true, migrations: ['db/migration/V*__*.sql', 'db/migration/R__*.sql'] },
  ],
  [
    'a library for any database, and a Compose file that has MySQL',
    {
      'a.ts': "import 'typeorm';",
      'compose.yml': 'services: { db: { image: "docker.io/library/mariadb:11" } }',
    },
    { mysql: true },
  ],
  [
    'variables that only the Compose file explains',
    {
      'a.ts': 'const { LEDGER_HOST, LEDGER_USER, LEDGER_TLS_PORT, CACHE, WEB_PORT, MODE } = process.env;',
      'docker-compose.yaml': `\ufeffx-env: &env { MODE: "\${MODE:-batch}", LEDGER_HOST: ledger, CACHE: "kv:6379" }
services:
  ledger: { image: "postgis/postgis:16", ports: [{ published: 5544, target: 5432 }] }
  kv: { build: ./kv, ports: ["127.0.0.1:6390:6379"] }
  admin: { image: redis/redisinsight }
  worker: { build: ., environment: { <<: *env, WEB_PORT: 80 } }`,
    },
    {
      ...{ postgres: true, redis: true },
      env: {
        MODE: 'batch',
        LEDGER_HOST: '${DATABASE_URL.hostname}',
        LEDGER_USER: '${DATABASE_URL.username}',
        CACHE: '${REDIS_URL.hostname}:${REDIS_URL.port}',
      },
    },
  ],
  [
    "a Compose file whose only database is Temporal's, beside one that is not YAML",
    { 'a.ts': '', 'compose.yml': 'services: { pg: { image: postgres } }', 'b.yml': 'services: [' },
    {},
  ],
])('the services for %s', (_, files, services) => {
  expect(servicesOf(open(files))).toEqual(services);
});

test("a package's database, schema and settings may all be elsewhere in its repository", () => {
  process.chdir(
    join(
      project(parent, {
        '.git/HEAD': '',
        'apps/worker/tsconfig.json': '{ "compilerOptions": { "paths": { "@lib/*": ["../../libs/*"] } } }',
        'apps/worker/main.ts': "import '@lib/db';",
        'libs/db.ts': "import './pool';",
        'libs/pool.ts': "import 'pg'; need('SHOP_DB_HOST', 'REGION'); query('select from orders');",
        'libs/unused.ts': "import 'ioredis';",
        'backend/.env.dist': 'SHOP_DB_HOST=db\nREGION=eu\nUNREAD=1',
        'backend/.env.private': 'REGION=secret',
        'analytics/migrations/1.sql': 'create table clicks (); create table views ();',
        'backend/migrations/1.sql': 'CREATE TABLE IF NOT EXISTS public."orders" ();',
        'ops/roles.sql': 'create role reader;',
        'ops/db.yaml':
          'services: { pg: { image: postgres, volumes: ["./roles.sql:/docker-entrypoint-initdb.d/a.sql"] } }',
        'ops/worker.yaml':
          'services: { w: { working_dir: /app/apps/worker, env_file: [../backend/.env.dist, ../backend/.env.private] } }',
      }),
      'apps/worker',
    ),
  );
  expect(servicesOf(new Project())).toEqual({
    postgres: true,
    migrations: ['../../ops/roles.sql', '../../backend/migrations/*.sql'],
    env: { REGION: 'eu', SHOP_DB_HOST: '${DATABASE_URL.hostname}' },
  });
});

test('Prisma makes the tables of a schema with no migrations, but only in a sandbox', () => {
  const found = open({
    'package.json': '{ "prisma": { "seed": "node seed.js" } }',
    'a.ts': "import { PrismaClient } from '@prisma/client';",
    'src/shop.prisma': 'datasource db {\n provider = "postgresql"\n url = env("DATABASE_URL")\n}',
  });
  expect(servicesOf(found, true).prepare).toEqual([
    expect.stringMatching(/ npx --no prisma db push --schema src\/shop.prisma$/),
    expect.stringMatching(/ npx --no prisma db seed$/),
  ]);
  expect(servicesOf(found, false).prepare).toMatch(/ db seed$/);
});

test('a variable that a worker demands gets a made-up value, and never the address of a server', () => {
  const found = open({
    'a.ts': 'need(process.env.PAY_KEY, process.env.PAY_URL, process.env.OTHER_KEY);',
    '.env.example': 'PAY_KEY=pk_sample\nPAY_URL=http://localhost:9000',
  });
  expect(valuesFor('ERR_BAD: PAY_KEY and PAY_URL are missing', found)).toEqual({
    PAY_KEY: 'pk_sample',
    PAY_URL: 'https://service.invalid',
  });
  expect(valuesFor('x is not a function', found)).toEqual({});
});

test("a stub's result comes from the activity's type and its last return, and is good news", () => {
  const found = open({
    'tsconfig.json': '{ "extends": "@tsconfig/not-installed" }',
    'activities.ts': `
      export async function screen(): Promise<{ passed: boolean; isFraud: boolean }> { return call(); }
      export async function pay(): Promise<{ ok: false; why: string } | { ok: true; state: 'declined' | 'paid' }> { return call(); }
      export async function ship(): Promise<{ status: string }> { return { status: 'SENT' }; return { status: 'FAILED' }; }
      export async function tell(): Promise<void> {}
      export async function unused(): Promise<void> {}`,
    'workflows.ts': `
      import { proxyActivities } from '@temporalio/workflow';
      import type * as activities from './activities';
      const { screen, pay, ship, tell } = proxyActivities<typeof activities>({});
      const untyped = proxyActivities({});
      untyped.other();`,
  });
  expect(activityResults(found)).toEqual({
    screen: { passed: true, isFraud: false },
    pay: { ok: true, state: 'paid' },
    ship: { status: 'SENT' },
    tell: null,
    other: { id: 'example', success: true },
  });
});

test("with no sample, an input's fields come from the README and from API examples", () => {
  const found = open({
    'README.md': `curl -d '{"sku": "FAIL-1"}'\ncurl -d '{"sku": "MUG-1", "shopId": 7, "amount": 90000}'`,
    'dto.ts': "class Dto { @ApiProperty({ example: 'card' }) @IsString() method: string; }",
    'workflows.ts':
      'export async function buy(order: { sku: string; shopId: number; amount: number; method: string }) {}',
  });
  expect(findWorkflows(found, ['workflows.ts'])[0].args).toEqual([
    ['order', { sku: 'MUG-1', shopId: 7, amount: 100, method: 'card' }],
  ]);
});

test("a wrapper that takes any arguments gets those of the project's tests, each in turn", () => {
  const found = open({
    'workflows.ts':
      'declare function wrap(body: unknown): (...args: unknown[]) => Promise<void>; export const buy = wrap(1);',
    'buy.spec.ts': `client.executeWorkflow('buy', { args: { sku: '', count: -1 } });
      client.executeWorkflow('buy', { args: [{ sku: 'MUG' }, 'gift'] });`,
  });
  const [{ args, otherInputs }] = findWorkflows(found, ['workflows.ts']);
  expect(
    [args, ...otherInputs.map((each) => each.args)].map((each) => each.map(([, value]) => value)),
  ).toEqual([[{ sku: '', count: -1 }], [{ sku: 'MUG' }, 'gift']]);
});

test('compiled code is traced to its source, also where the output mirrors the whole repository', () => {
  open({ 'src/flows/index.ts': '', 'index.ts': '' });
  expect(sourceOf('dist/apps/shop/src/flows/index.js')).toBe('src/flows/index.ts');
  expect(sourceOf('dist/apps/other/index.js')).toBe('dist/apps/other/index.js');
});
