import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import getPort from 'get-port';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { project, tutorialProject } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

test("init learns a saga whose names say nothing from its own worker, and the search then finds the saga's bug", async () => {
  const folder = project(parent);
  cpSync('test/sagas/tickets', folder, { recursive: true });
  const { cli, run } = commandIn(folder);

  const { exitCode, all } = await cli(['init'], { all: true });
  expect([exitCode, all]).toEqual([0, expect.stringContaining('nothing was seen to undo gamma')]);
  const suite = readFileSync(join(folder, 'sellTicket.suite.ts'), 'utf8').replace(/\s+/g, ' ');
  for (const part of [
    "workerFile: './src/worker.ts'",
    "redis: true, env: { DESK_MODE: 'box-office', REDIS_HOST: '${REDIS_URL.hostname}' }",
    "[{ bookingId: trial, seat: 'F-12', fan: { email: 'fan@example.com' } }]",
    "workflow.signal('confirm', { approved: true })",
    "?.state === 'sold' ? 'completed' : 'compensated'",
    "alpha: 'omega', getPrice: null, beta: 'psi', gamma: null, // QUESTION",
    "// reads: ['getPrice']",
  ])
    expect(suite).toContain(part);

  const { report } = await run(['run', '--depth', '1', '--grep', 'beta:fail.after', '--repeat', '1']);
  expect(report.findings).toMatchObject([{ id: 'sellTicket/atomic/unfinished-step', steps: ['beta'] }]);
});

test("init starts a project's two workers, its mocks and its migrations, and judges a saga that returns nothing", async () => {
  const folder = project(parent);
  cpSync('test/sagas/depot', folder, { recursive: true });
  symlinkSync(resolve('node_modules/pg'), join(folder, 'node_modules/pg'));
  const { cli, run } = commandIn(folder);

  const { exitCode, all } = await cli(['init'], { all: true });
  expect([exitCode, all]).toEqual([0, expect.stringContaining('getSlot is undone by returnSlot')]);
  const suite = readFileSync(join(folder, 'sendParcel.suite.ts'), 'utf8').replace(/\s+/g, ' ');
  for (const part of [
    "workerFile: [ './src/road-worker.ts', './src/shelves.ts', ]",
    "prepare: 'npm run db:migrate'",
    "VAN_API_KEY: 'example'",
    'harmless: []',
  ])
    expect(suite).toContain(part);
  expect(suite).not.toContain('outcome:');

  const search = async (grep) => (await run(['run', '--depth', '1', '--grep', grep, '--repeat', '1'])).report;
  const { findings } = await search('bookVan:fail.after');
  expect(findings).toMatchObject([{ id: 'sendParcel/atomic/unfinished-step', steps: ['bookVan'] }]);
  const refused = (await search(':refuse')).trials.filter(({ faults }) => faults.length > 0);
  expect(refused.map(({ outcome, verdict }) => `${outcome} ${verdict}`)).toEqual(
    Array(3).fill('compensated passed'),
  );

  const other = await cli(/npx saga-chaos (init --workflow .*)/.exec(all)[1].split(' '));
  expect([other.exitCode, other.stdout]).toEqual([
    0,
    expect.stringMatching(/Wrote returnParcel.*which input leads to declare/s),
  ]);
});

test('a saga whose service is missing gets exit code 2 and stubs, on which a search finds its bug and never passes', async () => {
  const folder = tutorialProject(parent, { fixed: false });
  rmSync(join(folder, 'trip.suite.ts'));
  writeFileSync(join(folder, 'travel-service.mjs'), '');
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  const { cli, run } = commandIn(folder);
  const { exitCode, stderr } = await cli(['init'], { env: { TRAVEL_URL: `http://${address}` } });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`POST /hotel/do/:id to ${address}`)]);
  expect(readFileSync(join(folder, 'trip.suite.ts'), 'utf8')).toMatch(/chargeCard: 'refundCard'.*stubs: \{/s);

  const search = (grep) => run(['run', '--depth', '1', '--grep', grep, '--repeat', '1']);
  const flawed = await search('bookHotel:fail.after');
  expect([flawed.exitCode, flawed.report.findings[0].id]).toEqual([1, 'trip/atomic/unfinished-step']);
  expect(flawed.stderr).toContain('trip: seen in a trial: bookHotel ran to its end but did not report it');
  const quiet = await search('refuse');
  expect([quiet.exitCode, quiet.report.findings, quiet.report.error]).toEqual([
    3,
    [],
    expect.stringContaining('has stubs'),
  ]);
});

test("init fails a slow saga's steps side by side, and keeps each run's ending with that run", async () => {
  const folder = project(parent, {
    'workflows.ts': `
      import { proxyActivities } from '@temporalio/workflow';
      const { seat, fare, unseat, unfare, greet } = proxyActivities({ startToCloseTimeout: '1m' });
      export async function board(input: { orderId: string }) {
        try {
          await seat(input);
          await fare(input);
        } catch {
          await unfare(input);
          await unseat(input);
          return { status: 'cancelled' };
        }
        await greet(input).catch(() => {});
        return { status: 'boarded' };
      }`,
    'activities.ts': `
      import { writeFileSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      let running = 0;
      export async function seat() {
        if (++running > 1) writeFileSync('overlapped', '');
        await setTimeout(2500);
        running--;
      }
      ${['fare', 'unseat', 'unfare', 'greet'].map((name) => `export async function ${name}() {}`).join('\n')}`,
  });
  expect((await commandIn(folder).cli(['init'])).exitCode).toBe(0);
  const suite = readFileSync(join(folder, 'board.suite.ts'), 'utf8');
  expect(suite).toMatch(/status === 'boarded'.*seat: 'unseat'.*fare: 'unfare'.*\/\/ harmless: \['greet'\]/s);
  expect(existsSync(join(folder, 'overlapped'))).toBe(true);
});

test('init excuses no swallowed payment, and gives a workflow that undoes nothing a suite that passes', async () => {
  const folder = project(parent, {
    'workflows.ts': `
      import { proxyActivities } from '@temporalio/workflow';
      const { price, hold, release, notifyBank, ship } = proxyActivities({ startToCloseTimeout: '1m' });
      export async function sell(id: string) {
        await price(id);
        try {
          await hold(id);
          await notifyBank(id).catch(() => {});
          await ship(id);
          return { id, lage: 'fertig' };
        } catch {
          await release(id);
          return { id, lage: 'storniert' };
        }
      }
      export async function forward(id: string) {
        await notifyBank(id);
        await ship(id);
      }`,
    'activities.ts': `
      const send = (method: string, path: string) => async (id: string) => {
        const reply = await fetch(process.env.SHOP_URL + path + id, { method, signal: AbortSignal.timeout(1500) });
        if (!reply.ok) throw new Error(await reply.text());
        return reply.text();
      };
      export const price = send('GET', '/prices/');
      export const hold = send('PUT', '/holds/');
      export const release = send('DELETE', '/holds/');
      export const notifyBank = send('PUT', '/payments/');
      export const ship = send('PUT', '/parcels/');`,
    'shop.mjs': `
      import { createServer } from 'node:http';
      createServer((_, response) => response.end('ok')).listen(process.env.PORT, '127.0.0.1');`,
  });
  const { cli, run } = commandIn(folder);
  async function suiteOf(workflow) {
    const { exitCode, all } = await cli(['init', '--workflow', workflow], { all: true });
    expect(exitCode, all).toBe(0);
    return readFileSync(join(folder, `${workflow}.suite.ts`), 'utf8');
  }
  const search = (workflow, grep) =>
    run(['run', `${workflow}.suite.ts`, '--depth', '1', '--grep', grep, '--repeat', '1']);

  const sell = await suiteOf('sell');
  expect(sell).toMatch(
    /lage === 'fertig'.*hold: 'release'.*\/\/ harmless: \['notifyBank'\].*\n {2}reads: \['price'\]/s,
  );
  expect(sell).not.toMatch(/^ *harmless/m);
  const swallowed = await search('sell', 'notifyBank:refuse');
  expect([swallowed.exitCode, swallowed.report.questions]).toMatchObject([3, [{ about: ['notifyBank'] }]]);
  expect(await suiteOf('forward')).toContain("(error ? 'failed' : 'completed')");
  expect((await search('forward', 'ship:refuse')).exitCode).toBe(0);
});
