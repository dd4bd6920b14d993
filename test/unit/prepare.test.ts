import { afterAll, expect, test } from 'vitest';
import { tailOf } from '../../dist/chaos/servers/log-tail.js';
import { runPrepare } from '../../dist/chaos/servers/prepare.js';
import { listen } from '../support/listen.ts';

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
