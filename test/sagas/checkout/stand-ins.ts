// Stripe's API and a gRPC stock service, as far as the saga uses them.
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { listen } from '../../../dist/chaos/network/listen.js';

const json = {
  serialize: (value) => Buffer.from(JSON.stringify(value)),
  parse: (bytes) => JSON.parse(bytes),
};
const method = (name) => ({
  path: `/shop.Stock/${name}`,
  ...{ requestSerialize: json.serialize, requestDeserialize: json.parse },
  ...{ responseSerialize: json.serialize, responseDeserialize: json.parse },
});
export const STOCK = { reserve: method('Reserve'), free: method('Free') };

export async function startStandIns() {
  const byKey = new Map();
  const stripe = createServer(async (request, response) => {
    await text(request);
    const key = request.headers['idempotency-key'] ?? Symbol();
    if (!byKey.has(key)) byKey.set(key, { id: `obj_${byKey.size}`, created: Math.floor(Date.now() / 1000) });
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(byKey.get(key)));
  });
  const stock = new Server();
  stock.addService(STOCK, { reserve: (_, reply) => reply(null, {}), free: (_, reply) => reply(null, {}) });
  const stockPort = await new Promise((resolve) =>
    stock.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_, port) => resolve(port)),
  );
  const statsd = createTcpServer((socket) => socket.on('error', () => {}).resume());
  return {
    config: { stripe: (await listen(stripe)).port, stock: stockPort, statsd: (await listen(statsd)).port },
  };
}
