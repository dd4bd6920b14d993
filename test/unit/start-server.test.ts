import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ServerProcess } from '../../dist/chaos/servers/server-process.js';
import { startServer } from '../../dist/chaos/servers/server.js';
import { serverHost } from '../support/servers.ts';

const host = serverHost();

test('a server that says its port is taken, and runs on, is started again on another', async () => {
  const ports = [];
  const port = await startServer(host, {
    name: 'stubborn',
    launch: (port) => ({
      command: '/bin/sh',
      args: ['-c', `${ports.push(port) === 1 ? `echo ${port} is taken;` : ''} sleep 1000`],
    }),
    portTaken: (port) => `${port} is taken`,
    probe: async (port) => expect(port).toBe(ports[1]),
  });
  expect(ports).toEqual([expect.any(Number), port]);
});

test('a server is restarted on its folder, and its end takes the folder and its other processes with it', async () => {
  const folder = mkdtempSync(join(tmpdir(), "it's a $folder "));
  const pids = () => readFileSync(join(folder, 'pids'), 'utf8').trim().split('\n').map(Number);
  const command = {
    command: '/bin/sh',
    args: ['-c', 'sleep 1000 & echo $! >> pids; wait'],
    cwd: folder,
    folder,
  };
  const ended = vi.fn();
  const server = new ServerProcess(host, command, join(host.logFolder, 'restarted.log'), ended);
  await expect.poll(pids, { timeout: 30_000 }).toHaveLength(1);
  await server.restart();
  await expect.poll(pids, { timeout: 30_000 }).toHaveLength(2);
  expect(ended).not.toHaveBeenCalled();

  const started = pids();
  await server.stop();
  expect(existsSync(folder)).toBe(false);
  const states = () => spawnSync('ps', ['-o', 'stat=', '-p', started.join()], { encoding: 'utf8' }).stdout;
  await expect.poll(states, { timeout: 30_000 }).toMatch(/^(Z.*\n)*$/);
});

test('a server whose program is missing does not start, and the error says why', async () => {
  const launch = () => ({ command: '/no/such/server', args: [] });
  await expect(
    startServer(host, { name: 'Missing', launch, probe: () => Promise.reject(new Error()) }),
  ).rejects.toThrow(/Missing did not start.*ENOENT/s);
});
