// No error about a URL repeats its password. None of these URLs is ever connected to.
import { inspect } from 'node:util';
import {
  agentActivities,
  createDatabase,
  createInvoker,
  httpPublisher,
  rabbitPublisher,
  startInbox,
  startRabbitConsumer,
  startRelay,
} from 'saga-chaos/activity';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { cli } = commandIn(scratchFolder());
const malformed = (scheme) => [
  'ann:hunter2@127.0.0.1/x',
  `${scheme}//ann:hunter2@127.0.0.1/x`,
  `${scheme}://ann:hunter2@127.0.0.1:port/x`,
  `${scheme}://ann:hunter2/more@127.0.0.1/x`,
  `${scheme}://ann:hunter2#more@127.0.0.1/x`,
  ...(scheme === 'http' ? [] : [`${scheme}:ann:hunter2@127.0.0.1/x`]),
];
const FOR_FETCH = [...malformed('http'), 'http://ann:hunter2@127.0.0.1/x'];
const FOR_PG = [...malformed('postgres'), 'postgres://127.0.0.1:1/hunter2@127.0.0.1/x'];

test.each([
  ['createDatabase', FOR_PG, (connectionString) => createDatabase({ connectionString })],
  ["a relay's database", FOR_PG, (database) => startRelay({ database, to: { publish() {} } })],
  ["a relay's receiver", malformed('http'), (to) => startRelay({ database: {}, to })],
  ['httpPublisher', malformed('http'), httpPublisher],
  ['rabbitPublisher', malformed('amqp'), (url) => rabbitPublisher({ url })],
  ['startRabbitConsumer', malformed('amqp'), (url) => startRabbitConsumer({ url })],
  ["an inbox's cache", malformed('redis'), (url) => startInbox({ cache: { url } })],
  ['a tool', FOR_FETCH, (url) => createInvoker().invoke({ url, read: true })],
  ['a service', FOR_FETCH, (url) => agentActivities({ models: {}, services: { a: { url } } })],
  [
    'a model',
    FOR_FETCH,
    (baseUrl) => agentActivities({ models: { a: { baseUrl, name: 'a' } }, services: {} }),
  ],
])('%s', async (_, urls, use) => {
  for (const url of urls) {
    const error = inspect(await (async () => use(url))().catch((thrown) => thrown), { depth: 5 });
    expect(error, url).toMatch(/Error.*URL/);
    expect(error, url).not.toContain('hunter2');
  }
});

test.each([
  'postgres://ann:p%40ss@db/x',
  'postgresql://ann:p@ss@db/x',
  'postgres://ann:pass@/x?host=/run/postgresql',
  'postgres://db/x?user=ann@example.com',
  'socket://ann:pass@/run/postgresql?db=x',
])('%s is a connection string', (connectionString) => {
  expect(() => createDatabase({ connectionString })).not.toThrow();
});

test.concurrent.for([
  [['run', 'order', '--postgres', 'ann:hunter2@127.0.0.1/x'], '--postgres'],
  [['run', 'order', '--postgres', 'postgres://ann:hunter2/more@127.0.0.1/x'], '--postgres'],
  [['run', 'order', '--toxiproxy', 'http://ann:hunter2@127.0.0.1:port'], '--toxiproxy'],
  [['run', 'order', '--temporal=https://ann:hunter2 too@127.0.0.1:1'], '--temporal'],
  [['backlog', '--postgress=postgres://ann:hunter2@127.0.0.1/x'], '--postgress'],
  [['backlog', '--postgres', 'postgres://ann:hunter2#more@127.0.0.1/x'], '--postgres'],
  [['relay', '--to', 'amqp:ann:hunter2@127.0.0.1'], '--to'],
  [['proxy', 'ann:hunter2@127.0.0.1'], 'URL'],
])('saga-chaos %j', async ([args, named], { expect }) => {
  const { exitCode, stdout, stderr } = await cli(args);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(named)]);
  expect(stdout + stderr).not.toContain('hunter2');
});
