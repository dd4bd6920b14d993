import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import getPort, { portNumbers } from 'get-port';
import { sql } from 'kysely';
import { createDatabase } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../dist/chaos/servers/postgres.js';
import { startTemporal } from '../../dist/chaos/servers/temporal.js';
import { startToxiproxy } from '../../dist/chaos/servers/toxiproxy.js';
import { commandIn, descendantsOf, fixture, survivorsOf } from '../support/cli.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';

const { run, start } = commandIn(scratchFolder());
const host = serverHost();

// Side by side, which also shows that runs do not collide.
describe.concurrent('a run under way leaves no process behind', () => {
  test.for([
    ['Ctrl-C', ({ child }) => child.kill('SIGINT'), 130, 'Interrupted'],
    ['SIGKILL', ({ child }) => child.kill('SIGKILL'), undefined, ''],
    [
      "Toxiproxy's death",
      (_, processes) =>
        process.kill(processes.find(({ command }) => /^\S*toxiproxy-server/.test(command)).pid, 'SIGKILL'),
      3,
      'Toxiproxy',
    ],
  ])('after %s', async ([, end, code, message], { expect }) => {
    const running = start(['run', fixture('sound.ts'), '--concurrency', '2']);
    await expect.poll(running.journals, { timeout: 300_000 }).toBeGreaterThan(2);
    const processes = await descendantsOf(running.child.pid);
    for (const name of ['start-dev', 'toxiproxy', 'postgres', 'worker']) {
      expect(processes.some(({ command }) => command.includes(name))).toBe(true);
    }

    end(running, processes);
    const { exitCode, stderr, report } = await running.done;
    expect([exitCode, stderr]).toEqual([code, expect.stringContaining(message)]);
    if (code) expect(report.trials.length).toBeGreaterThan(2);
    await expect.poll(() => survivorsOf(processes)).toEqual([]);
  });
});

describe('with servers that were started separately', () => {
  let temporal, postgres, toxiproxy;
  beforeAll(async () => {
    [temporal, postgres, toxiproxy] = await Promise.all([
      startTemporal(host),
      startPostgres(host),
      startToxiproxy(host),
    ]);
  });
  const flags = (api) => [
    '--temporal',
    temporal.address,
    '--namespace',
    temporal.namespace,
    '--postgres',
    postgres,
    '--toxiproxy',
    api,
  ];

  test('a run passes through published ports, and takes away only what it brought', async () => {
    const theirs = { name: 'theirs', listen: '127.0.0.1:0', upstream: temporal.address };
    await fetch(`${toxiproxy}/proxies`, { method: 'POST', body: JSON.stringify(theirs) });
    const first = await getPort({ port: portNumbers(26000, 27000) });
    const container = [
      '--proxy-ports',
      `${first}-${first + 199}`,
      '--host-bind',
      '127.0.0.1',
      '--host-address',
      'localhost',
    ];

    const { exitCode, report } = await run([
      'run',
      'order',
      '--grep',
      'success/pay.charge:',
      '--max-trials',
      '16',
      ...flags(toxiproxy),
      ...container,
    ]);
    expect([exitCode, report.trials.length]).toEqual([0, 16]);

    expect(Object.keys(await (await fetch(`${toxiproxy}/proxies`)).json())).toEqual(['theirs']);
    const db = createDatabase({ connectionString: postgres, deadlineMs: 60_000 });
    onTestFinished(() => db.destroy());
    expect((await sql`select datname from pg_database where not datistemplate`.execute(db)).rows).toEqual([
      { datname: 'postgres' },
    ]);
  });

  test('a Toxiproxy that accepts toxics and applies none makes the run inconclusive', async () => {
    const idle = createServer(async (request, response) => {
      const body = await text(request);
      if (request.url.includes('/toxics') || request.method === 'PATCH') return response.end('{}');
      const real = await fetch(toxiproxy + request.url, { method: request.method, body: body || undefined });
      response.writeHead(real.status).end(await real.text());
    });
    await once(idle.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => idle.close().closeAllConnections());

    const api = `http://127.0.0.1:${idle.address().port}`;
    const { exitCode, report } = await run([
      'run',
      fixture('breaking-toxics.ts'),
      '--grep',
      'reserve:post',
      '--depth',
      '1',
      '--concurrency',
      '8',
      ...flags(api),
    ]);
    const faulted = report.trials.filter(({ faults }) => faults.length > 0);
    expect(new Set(faulted.map(({ faults }) => faults[0].kind))).toEqual(
      new Set(['reset-peer', 'timeout', 'limit-data', 'down', 'late-effect']),
    );
    expect(faulted.filter(({ verdict }) => verdict !== 'inconclusive')).toEqual([]);
    expect(exitCode).toBe(3);
  });

  test('one that is not there is named', async () => {
    const { exitCode, stderr } = await run(['run', 'order', ...flags(`http://127.0.0.1:${await getPort()}`)]);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('--toxiproxy')]);
  });
});
