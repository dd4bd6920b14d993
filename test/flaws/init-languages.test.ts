// `init` on applications in Python, Go and Java whose workers are not simply one file.
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { pythonEnvironment } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

function copyOf(name) {
  const folder = project(parent);
  cpSync(fixture(name), folder, { recursive: true });
  return folder;
}

/** Returns what it printed, and the suite on one line. */
async function init(folder, workflow, ...flags) {
  const { exitCode, all } = await commandIn(folder).cli(['init', ...flags], { all: true });
  expect(exitCode, all).toBe(0);
  return { all, suite: readFileSync(join(folder, `${workflow}.suite.ts`), 'utf8').replace(/\s+/g, ' ') };
}

async function pythonApplication() {
  const folder = copyOf('applications/python');
  symlinkSync(await pythonEnvironment(join(folder, 'requirements.txt')), join(folder, '.venv'));
  return folder;
}

test('Python: a worker inside FastAPI, pydantic-settings, Alembic, a dynamic activity and a second worker', async () => {
  const { all, suite } = await init(await pythonApplication(), 'Order');
  expect(all).toContain('hold is undone by release');
  expect(suite).toContain('-m uvicorn shop.api:app --port "$PORT" & .venv/bin/python shop/labels.py');
  expect(suite).toContain("prepare: '.venv/bin/python -m alembic upgrade head'");
  expect(suite).toMatch(/SHOP_SIGNING_SECRET: '.{44}'/);
});

test('Python: a dynamic workflow takes the name that is asked for', async () => {
  const { suite } = await init(await pythonApplication(), 'restock', '--workflow', 'restock');
  expect(suite).toMatch(/workflow: 'restock'.*steps: \{ hold: null/);
});

test('Go: subcommands, an API that is a Temporal client, a local activity and a child that waits', async () => {
  const cwd = copyOf('applications/go');
  for (const file of ['go.mod', 'go.sum']) cpSync(join('examples/go', file), join(cwd, file));
  writeFileSync(join(cwd, 'receipts.txt'), '');
  await execa('go', ['build', '-buildvcs=false', './...'], { cwd });

  const { suite } = await init(cwd, 'Order');
  expect(suite).toMatch(/command: 'go run \.\/cmd\/shop worker', taskQueue: 'orders'/);
  expect(suite).toContain("webServer: { command: 'go run ./cmd/shop api', port: 18471");
  expect(suite).toContain("SHOP_REGION: 'example'");
  expect(suite).toContain("signal('scan', { status: 'delivered' })");
  expect(suite).not.toMatch(/standIns|carried on/);
  expect(existsSync(join(cwd, 'receipts.txt'))).toBe(true);

  // The workflow that the API starts is the API's own business, so its call is none of the saga's.
  const { report, stdout } = await commandIn(cwd).run(['run', '--grep', 'reset-peer.reply', '--repeat', '1']);
  const calls = report.trials.flatMap(({ plan }) => plan.faults.flatMap(({ at }) => at.call ?? []));
  expect([...new Set(calls)], stdout).toEqual([expect.stringContaining('POST /charges')]);
});

test('Java: Maven builds the worker, and Java runs it', async () => {
  const cwd = copyOf('hosted/java');
  await execa('mvn', ['--batch-mode', '--quiet', 'compile', 'dependency:build-classpath'], { cwd });
  const { suite } = await init(cwd, 'Order');
  expect(suite).toMatch(/command: 'java -cp .* Main', taskQueue: 'orders'.*prepare: 'mvn -o -q compile/);
  expect(suite).toMatch(/steps: \{ Charge: null, Ship: null/);
});
