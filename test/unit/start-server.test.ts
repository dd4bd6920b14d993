import { expect, test } from 'vitest';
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
      stopSignal: 'SIGKILL',
    }),
    portTaken: (port) => `${port} is taken`,
    probe: async (port) => expect(port).toBe(ports[1]),
  });
  expect(ports).toEqual([expect.any(Number), port]);
});
