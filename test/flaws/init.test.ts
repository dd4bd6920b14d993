import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
    "alpha: 'omega', beta: 'psi', gamma: null, // QUESTION",
    "reads: ['getPrice']",
  ])
    expect(suite).toContain(part);

  const { report } = await run(['run', '--depth', '1', '--grep', 'beta:fail.after', '--repeat', '1']);
  expect(report.findings).toMatchObject([{ id: 'sellTicket/atomic/unfinished-step', steps: ['beta'] }]);
});

test('a saga whose service is missing gets exit code 2, the call that failed, and a suite to mend', async () => {
  const folder = tutorialProject(parent, { fixed: false });
  rmSync(join(folder, 'trip.suite.ts'));
  writeFileSync(join(folder, 'travel-service.mjs'), '');
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;
  const { exitCode, stderr } = await commandIn(folder).cli(['init'], {
    env: { TRAVEL_URL: `http://${address}` },
  });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`POST /hotel/do/:id to ${address}`)]);
  expect(readFileSync(join(folder, 'trip.suite.ts'), 'utf8')).toContain("chargeCard: 'refundCard'");
});
