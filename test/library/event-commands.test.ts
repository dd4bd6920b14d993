import { text } from 'node:stream/consumers';
import { backlog } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { eventBeds } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost());
const { cli } = commandIn(scratchFolder());

test('an operator runs a relay, and lists, inspects, redrives and discards its dead letters', async () => {
  const { db, url, add } = await bed();
  const command = (...args) => cli(args, { env: { SAGA_CHAOS_POSTGRES: url } });
  const accepted = [];
  let rejecting = true;
  const { server, url: to } = await listen({}, async (request, response) => {
    const { subject, type } = JSON.parse(await text(request));
    if (rejecting) return response.writeHead(422).end('no\x1b[2J\nthanks');
    response.end(void accepted.push(`${subject} ${type}`));
  });
  onTestFinished(() => server.close().closeAllConnections());
  const [a1, , b1] = await add('a1', 'a2', 'b1');

  const relay = command('relay', '--to', to);
  onTestFinished(() => void relay.kill('SIGKILL'));
  await expect.poll(async () => (await backlog(db))[0].deadLetters).toBe(2);
  expect((await command('backlog')).stdout).toMatch(
    /^outbox: 3 waiting, the oldest for \d+ s; 2 dead letters$/,
  );
  const { stdout } = await command('dead-letters', 'list', '--subject', 'a');
  expect(stdout).toMatch(
    new RegExp(`^${a1}\n.*\n.*1 event behind it\n.*422: no \\[2J thanks\n1 dead letter$`),
  );
  expect((await command('dead-letters', 'show', b1)).stdout).toContain('"data":{"n":1}');

  rejecting = false;
  expect((await command('dead-letters', 'discard', b1)).stdout).toBe('Discarded 1 event.');
  expect((await command('dead-letters', 'redrive', '--all')).stdout).toBe('Redrove 1 event.');
  await expect.poll(() => accepted.sort()).toEqual(['a counted', 'a counted', 'b saga-chaos.discarded']);

  relay.kill('SIGTERM');
  const ended = await relay;
  expect([ended.exitCode, JSON.parse(ended.stdout.split('\n')[0]).waiting]).toEqual([0, 3]);
});

test('each mistake is named', async () => {
  const { url } = await bed();
  for (const [args, database, message] of [
    [['dead-letters', 'redrive'], url, '--all'],
    [['dead-letters', 'redrive', 'nothing'], url, 'No dead letter has the id nothing'],
    [['relay', '--to', 'localhost:80'], url, '--to'],
    [['relay'], url, 'SAGA_CHAOS_TO'],
    [['backlog'], '', 'SAGA_CHAOS_POSTGRES'],
    [['backlog'], Object.assign(new URL(url), { pathname: '/postgres' }).href, 'migrate(db)'],
  ]) {
    const { exitCode, stderr } = await cli([...args, '--postgres', database]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
});
