import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { tailOf } from '../../dist/chaos/servers/log-tail.js';
import { runMigrations } from '../../dist/chaos/servers/migrations.js';
import { runPrepare } from '../../dist/chaos/servers/prepare.js';
import { listen } from '../support/listen.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const reached = [];
const serve = (name) => listen({}, (_, response) => response.end(String(reached.push(name))));
const [ours, theirs] = await Promise.all([serve('ours'), serve('theirs')]);
afterAll(() => [ours, theirs].forEach(({ server }) => server.close()));

const seed = (url) => runPrepare('node -e "fetch(process.env.TARGET)"', '.', { TARGET: url }, [ours.url]);

test("a prepare command reaches the suite's servers and no other, and its failure says why", async () => {
  await seed(ours.url);
  await expect(seed(theirs.url)).rejects.toThrow(`refused a connection to 127.0.0.1:${theirs.port}`);
  expect(reached).toEqual(['ours']);
});

test("the end of a log keeps the cause, however deep a library's stack is", () => {
  const frames = Array(12).fill('    at load (/app/node_modules/injector/index.js:1:1)');
  expect(tailOf(['\u001b[31mKEY does not exist\u001b[39m', ...frames].join('\n'))).toBe('KEY does not exist');
});

test("and however deep Java's is", () => {
  const frames = Array(12).fill('\tat org.example.Beans.create(Beans.java:1) ~[beans.jar:1]');
  expect(tailOf(['Caused by: no ZONE', ...frames, '\t... 9 more'].join('\n'))).toBe('Caused by: no ZONE');
});

test.each(['-- +goose Down', '-- +migrate Down', '-- migrate:down', '---- create above / drop below ----'])(
  'a migration is run only as far as %s',
  async (mark) => {
    writeFileSync(join(folder, '1.sql'), `create table a ();\n${mark}\ndrop table a;`);
    const ran = [];
    await runMigrations(async (sql) => ran.push(sql), ['*.sql'], folder);
    expect(ran).toEqual(['create table a ();\n']);
  },
);

test("a cause stays in a command's tail, whatever kind of trace follows it", () => {
  const trace = Array.from({ length: 20 }, (_, index) => `  ${index}: engine::step`);
  expect(tailOf(['Loading', 'Error: no such column', ...trace].join('\n'))).toMatch(
    /^Error: no such column\n/,
  );
});
