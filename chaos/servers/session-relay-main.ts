import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { workerData, type MessagePort } from 'node:worker_threads';
import type { Address } from '../network/address.js';
import { listen } from '../network/listen.js';
import { readGreeting } from '../network/mysql-packets.js';

const { store, target, port } = workerData as { store: string; target: Address; port: MessagePort };

const server = createServer({ noDelay: true }, (client) => {
  const service = connect({ ...target, noDelay: true });
  function opened(session: number): void {
    port.postMessage([session, true]);
    service.once('close', () => port.postMessage([session, false]));
  }
  // BackendKeyData has the session's id. A server in a container would know the connection by another port.
  let greeting = '';
  function findBackend(bytes: Buffer): void {
    greeting += bytes.toString('latin1');
    const id = /K\0\0\0[^]([^]{4})/.exec(greeting)?.[1];
    if (id || greeting.length > 10_000) service.off('data', findBackend);
    if (id) opened(Buffer.from(id, 'latin1').readInt32BE());
  }
  if (store === 'postgres') service.on('data', findBackend);
  else if (store === 'mysql') service.once('data', (bytes: Buffer) => opened(readGreeting(bytes).session));
  else service.once('connect', () => opened(service.localPort!));
  pipeline(client, service, client, () => {});
});
port.postMessage(await listen(server));
