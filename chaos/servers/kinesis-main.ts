// Runs kinesalite on loopback. Its own command listens on every interface, and has no HTTP/2, which AWS's client expects.
import type { Server } from 'node:http';
import { createRequire } from 'node:module';
import { cleartextServer } from '../network/cleartext-server.js';

const [command, port] = process.argv.slice(2) as [string, string];
const kinesalite = createRequire(command)('./index.js') as (options: object) => Server;
const emulator = kinesalite({ createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000 });

cleartextServer((request, response) => {
  emulator.emit('request', request, response);
  // It throws the error of a request whose client has gone.
  request.removeAllListeners('error').on('error', () => {});
}).listen(Number(port), '127.0.0.1');
