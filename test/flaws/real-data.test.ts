// An application's workflows need rows that exist, take inputs that no type shows, and may never end.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

const HEAD = `import * as sdk from '@temporalio/workflow';
  const activities = sdk.proxyActivities({ startToCloseTimeout: '1m', retry: { maximumAttempts: 2 } });`;
const worker = (activities, head = '') => `${head}
  const { Worker } = require('@temporalio/worker');
  Worker.create({ taskQueue: 'q', workflowsPath: __dirname + '/workflows.ts', activities: { ${activities} } })
    .then((worker) => worker.run());`;

async function init(folder, name, code, ...flags) {
  const { exitCode, all } = await commandIn(folder).cli(['init', ...flags], { all: true });
  expect(exitCode, all).toBe(code);
  return { all, suite: readFileSync(join(folder, `${name}.suite.ts`), 'utf8') };
}

test('an input takes its ids from the seeds, and an unset URL leads to a stand-in', async () => {
  const folder = project(parent, {
    'package.json': JSON.stringify({ scripts: { migrate: 'node migrate.js' } }),
    'migrate.js': `const client = new (require('pg').Client)(process.env.DATABASE_URL);
      client.connect().then(() => client.query('create table invoices (id text primary key, shop_id int, sent boolean)'))
        .then(() => client.end());`,
    'seed.sql': "insert into invoices values ('old', 1, true), ('due', 2, false);",
    // With no limit on its retries, a run that lacks something never ends.
    'workflows.ts': `${HEAD.replace('maximumAttempts: 2', '')}
      export async function remind({ invoiceId, shopId }: { invoiceId: string; shopId: number }) {
        if (!(await activities.isDue(invoiceId, shopId))) return;
        await activities.send(invoiceId);
        await activities.mark(invoiceId);
      }`,
    'worker.js': worker(
      `isDue: async (...ids) => (await pool.query('select from invoices where id = $1 and shop_id = $2 and not sent', ids)).rowCount,
       send: async (id) => void (await (await fetch(process.env.MAIL_URL + '/mails', { method: 'POST', body: id })).text()),
       mark: async (id) => void (await pool.query('update invoices set sent = true where id = $1', [id]))`,
      'const pool = new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL }); process.env.OTHER_URL;',
    ),
  });
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  const { suite } = await init(folder, 'remind', 0);
  expect(suite).toContain("input: () => [{ invoiceId: 'due', shopId: 2 }]");
  expect(suite).toContain("env: { MAIL_URL: 'https://mail-url.invalid' }");

  const { report, all } = await commandIn(folder).run(
    ['run', '--depth', '1', '--grep', 'fail', '--repeat', '1'],
    { all: true },
  );
  expect(
    report?.findings.map(({ id }) => id),
    all,
  ).toEqual([expect.stringContaining('once/send')]);
});

test('with no seeds, the rows that an input names are made up', async () => {
  const folder = project(parent, {
    'schema.sql': `create table owners (id serial primary key, email text not null unique);
      create table shops (id uuid primary key default gen_random_uuid(), owner_id int not null references owners, open boolean);`,
    'workflows.ts': `${HEAD}
      export async function launch(shopId: string) { await activities.find(shopId); await activities.open(shopId); }`,
    'worker.js': worker(
      `async find(id) { if (!(await pool.query('select from shops where id = $1', [id])).rowCount) throw new Error('No shop'); },
       open: async (id) => void (await pool.query('update shops set open = true where id = $1', [id]))`,
      'const pool = new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL });',
    ),
  });
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  const { suite, all } = await init(folder, 'launch', 0);
  expect(suite).toMatch(
    /seeds: 'launch.seed.sql'.*input: \(\) => \['00000000-0000-4000-8000-000000000001'\]/s,
  );
  expect(all).toContain('the rows in launch.seed.sql are made up');
});

test('a saga with ids of its own that uses up a seeded row gets that row back for each trial', async () => {
  const folder = project(parent, {
    'schema.sql': 'create table seats (free int); create table tickets (id text primary key);',
    'seed.sql': 'insert into seats values (1);',
    'workflows.ts': `${HEAD}
      export async function sell(ticketId: string) {
        if (!(await activities.take())) throw sdk.ApplicationFailure.create({ message: 'Sold out' });
        try { await activities.issue(ticketId); } catch (error) { await activities.giveBack(); throw error; }
      }`,
    'worker.js': worker(
      `take: async () => (await pool.query('update seats set free = free - 1 where free > 0')).rowCount,
       giveBack: async () => void (await pool.query('update seats set free = free + 1')),
       issue: async (id) => void (await pool.query('insert into tickets values ($1) on conflict do nothing', [id]))`,
      'const pool = new (require("pg").Pool)({ connectionString: process.env.DATABASE_URL });',
    ),
  });
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  expect((await init(folder, 'sell', 0)).suite).toMatch(
    /input: \(trial\) => \[trial\].*freshData: true.*take: 'giveBack'/s,
  );
});

test('init names a made-up reply that the saga fails on, and learns the steps once the suite has that reply', async () => {
  const folder = project(parent, {
    'workflows.ts': `${HEAD}
      export async function sell(id: string) {
        await activities.hold(id);
        try { await activities.pay(id); } catch (error) { await activities.release(id); throw error; }
      }`,
    'worker.js': worker(
      `async hold() { if (await post('problems')) throw new Error('Not held'); },
       pay: () => post('payments'), release: () => post('releases'), async cancelPay() {}`,
      "const post = async (path) => (await fetch('https://shop.example/' + path, { method: 'POST' })).json();",
    ),
  });
  const first = await init(folder, 'sell', 2);
  expect(first.all).toMatch(/made up its reply to POST \/problems.*init --again/s);
  expect(first.suite).not.toContain('stubs');

  const standIn = "'shop.example': { replies: { 'POST /problems': null } }";
  const mended = first.suite.replace("'shop.example': true", standIn).replace('[trial]', '[`own-${trial}`]');
  writeFileSync(join(folder, 'sell.suite.ts'), mended);
  const { suite } = await init(folder, 'sell', 0, '--again');
  // `cancelPay` is another workflow's.
  for (const part of [standIn, '[`own-${trial}`]', "hold: 'release'", 'pay: null'])
    expect(suite).toContain(part);
  expect(readFileSync(join(folder, 'sell.suite.ts.1.old'), 'utf8')).toBe(mended);
});

/** A history in which `ship` was sent the signal `go`, and `quote` returned. */
function history(encoding = 'json/plain') {
  const payloads = (data) => ({
    payloads: [{ metadata: { encoding: btoa(encoding) }, data: btoa(JSON.stringify(data)) }],
  });
  const input = payloads({ parcelId: 'P-77', zone: 'north', apiKey: 'sk_live_0123456789abcdefghij' });
  const events = [
    ['WorkflowExecutionStarted', { workflowType: { name: 'ship' }, input }],
    ['WorkflowTaskCompleted', {}],
    ['WorkflowExecutionSignaled', { signalName: 'go', input: payloads({ by: 'rail' }) }],
    ['ActivityTaskScheduled', { activityType: { name: 'quote' } }],
    ['ActivityTaskCompleted', { scheduledEventId: '4', result: payloads({ lane: 'R9' }) }],
  ];
  return JSON.stringify({
    events: events.map(([type, attributes], index) => ({
      eventId: String(index + 1),
      eventType: type,
      [`${type[0].toLowerCase()}${type.slice(1)}EventAttributes`]: attributes,
    })),
  });
}

const SHIP = `${HEAD}
  export async function audit() { try { await activities.book(); } catch { await activities.book(); } }
  export async function ship(parcel) {
    let how;
    sdk.setHandler(sdk.defineSignal('g' + 'o'), (given) => void (how = given));
    await sdk.condition(() => how);
    const { lane } = await activities.quote();
    if (parcel.zone + how.by + lane !== 'northrailR9') throw sdk.ApplicationFailure.create({ message: 'No lane' });
    await activities.book(parcel.parcelId);
  }`;

test('a history gives the workflow, its input and its messages, and the results of activities that cannot run', async () => {
  const folder = project(parent, {
    'workflows.ts': SHIP,
    'worker.js': worker("quote: () => fetch('nowhere'), async book() {}"),
  });
  const file = join(parent, 'download.json');
  writeFileSync(file, history());
  const { suite } = await init(folder, 'ship', 2, '--history', file);
  expect(suite).toMatch(/parcelId: `P-\$\{trial\}`,\s+zone: 'north'/);
  expect(suite).toContain("await workflow.signal('go', { by: 'rail' });");
  expect(suite).toContain("quote: { lane: 'R9' },");
  expect(suite).not.toContain('sk_live_0');
});

test('a history in the project is found, and one whose payloads are encrypted is refused by name', async () => {
  const folder = project(parent, {
    'workflows.ts': SHIP,
    'worker.js': worker("quote: async () => ({ lane: 'R9' }), async book() {}"),
    'test/replay/ship.json': history(),
    'secret.json': history('binary/encrypted'),
  });
  const refused = await commandIn(folder).cli(['init', '--history', 'secret.json']);
  expect([refused.exitCode, refused.stderr]).toEqual([
    2,
    expect.stringContaining('secret.json cannot be read'),
  ]);
  expect((await init(folder, 'ship', 0, '--workflow', 'ship')).suite).toContain(
    'the sample in test/replay/ship.json',
  );
});

test.each([
  [
    'deals with each message',
    `let due = 0; sdk.setHandler(sdk.defineSignal('add'), () => void due++);
     for (;; due--) { await sdk.condition(() => due > 0); await activities.book(id); }`,
    [0, '\n  entity: true,'],
  ],
  [
    'goes round',
    "for (;;) { await activities.book(id); await sdk.sleep('30d'); }",
    [0, '\n  entity: { timers: 1 },'],
  ],
  [
    'waits for what never comes',
    'await activities.book(id); await sdk.condition(() => false); await activities.quote();',
    [2, '\n  // entity: true,'],
  ],
])('a workflow that never ends, and %s', async (_, body, [code, line]) => {
  const folder = project(parent, {
    'workflows.ts': `${HEAD} export async function account(id: string) { ${body} }`,
    'worker.js': worker('async quote() {}, async book() {}'),
  });
  expect((await init(folder, 'account', code)).suite).toContain(line);
});
