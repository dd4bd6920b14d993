import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { WebSocket } from 'undici';
import { expect, test } from 'vitest';
import { historyToJSON } from '../../dist/chaos/store/history-json.js';
import { readHistory } from '../../dist/chaos/store/read-history.js';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const CLEAN = 'test/histories/order-success.json';
const text = readFileSync(CLEAN, 'utf8');
const { events } = JSON.parse(text);

function saved(content) {
  writeFileSync(join(folder, 'history.json'), content);
  return join(folder, 'history.json');
}

const pascal = (type) =>
  type
    .slice('EVENT_TYPE'.length)
    .toLowerCase()
    .replace(/_(.)/g, (_, letter) => letter.toUpperCase());

test.each([
  ['a byte-order mark', `\uFEFF${text}`],
  ['CRLF', text.replaceAll('\n', '\r\n')],
  ['a bare array', JSON.stringify(events)],
  ['the newest event first', JSON.stringify(events.toReversed())],
  [
    "older tools' names for types",
    JSON.stringify(events.map((event) => ({ ...event, eventType: pascal(event.eventType) }))),
  ],
])('a history with %s reads the same', (_, content) => {
  expect(readHistory(saved(content))).toEqual(readHistory(CLEAN));
});

test.each([
  ['is cut short', text.slice(0, text.length >> 1), 'JSON'],
  ['is empty', '', 'JSON'],
  ['is of another kind', '{"name":"shop"}', 'Expected a Temporal history'],
  ['is a list of other things', '[{"id":1}]', 'Expected a Temporal history'],
  ['lacks its first page', JSON.stringify(events.slice(10)), 'event 1 is missing'],
  [
    'has no start',
    JSON.stringify(events.slice(1).map((event, at) => ({ ...event, eventId: at + 1 }))),
    'does not begin with the start of a workflow',
  ],
  ['has a gap', JSON.stringify(events.toSpliced(6, 1)), 'event 7 is missing'],
  ['has readable payloads', text.replace(/"data":"[^"]+"/, '"data":{"sku":"teapot"}'), 'payloads encoded'],
  ['has only begun', JSON.stringify(events.slice(0, 2)), 'nothing to replay'],
])('a file that %s gets exit code 2, with the cause', async (_, content, cause) => {
  const { exitCode, stderr } = await commandIn(folder).cli(['replay', saved(content), '--suite', 'order']);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(`history.json[^]*${cause}`)]);
});

test('a history is saved as it was read, and is left unchanged', () => {
  const history = readHistory(CLEAN);
  expect(readHistory(saved(historyToJSON(history)))).toEqual(readHistory(CLEAN));
  expect(history).toEqual(readHistory(CLEAN));
});

test('--inspect waits for a debugger, which can stop in the workflow', async () => {
  const saga = JSON.stringify(resolve('dist/suites/order/workflows/order-saga.js'));
  writeFileSync(
    join(folder, 'stop.js'),
    `import * as saga from ${saga}; export function order(input) { debugger; return saga.order(input); }`,
  );
  const replaying = commandIn(folder).cli(['replay', '--inspect', resolve(CLEAN), '--workflows', 'stop.js'], {
    env: { NODE_OPTIONS: '--inspect-port=0' },
  });
  const [url] = /ws:\S+/.exec(await once(replaying.stderr, 'data'));
  const socket = new WebSocket(url);
  const send = (method) => socket.send(JSON.stringify({ id: 1, method }));
  const stops = [];
  socket.onopen = () => ['Debugger.enable', 'Runtime.runIfWaitingForDebugger'].forEach(send);
  socket.onmessage = ({ data }) => {
    const { method, params } = JSON.parse(data);
    if (method !== 'Debugger.paused') return;
    stops.push(params.callFrames[0].functionName);
    send('Debugger.resume');
  };
  await once(replaying.stdout, 'data');
  socket.close();
  expect([(await replaying).exitCode, stops]).toEqual([0, ['order']]);
});
