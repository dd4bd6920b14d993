import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import { Sockets } from '../../dist/chaos/worker/hooks/sockets.js';

async function serve(onSocket) {
  const server = createServer(onSocket).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterAll(() => server.close());
  return { host: '127.0.0.1', port: server.address().port };
}

const service = await serve((socket) => socket.on('error', () => {}).end('service'));
const link = await serve((socket) => socket.end('link'));
const closed = await getPort({ host: '127.0.0.1' });
const harness = { openLink: async () => ({ id: 1, address: link }), closeLink() {} };
new Sockets(harness, { hosts: [], proxies: {} }).onOther = () => () => {};

test('a connection that no hook claims goes through a link', async () => {
  expect(String(await once(connect(service), 'data'))).toBe('link');
});

test('one to a port where nothing listens is refused, as it would be without the harness', async () => {
  await expect(once(connect(closed, '127.0.0.1'), 'data')).rejects.toThrow(
    `ECONNREFUSED 127.0.0.1:${closed}`,
  );
});
