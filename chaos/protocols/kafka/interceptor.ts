import { createServer, type Server, type Socket } from 'node:net';
import { deferred } from '../../core/wait.js';
import { BrokerConnection, ConnectionLost, readFrames } from './connection.js';
import { array, bytes, int16, int32, join, Reader, string } from './encoding.js';
import type { Api, KafkaOptions, RecordOptions } from './exchange.js';
import { fetch, offsetCommit } from './fetch.js';
import { produce } from './produce.js';

const KEYS = { produce: 0, fetch: 1, metadata: 3, offsetCommit: 8, findCoordinator: 10, apiVersions: 18 };

/** DescribeCluster would lead a client round the interceptor. The newer group protocol needs newer versions than it reads. */
const HIDDEN = [60, 68];

const passOn: Api = async (exchange) => (await exchange.ask()).buffer;

/** A client dials the address that the broker gives for itself, so that has to be the interceptor's. */
const readdress: Api = async (exchange) => {
  const { buffer } = await exchange.ask();
  const [own, given] = [exchange.broker, exchange.advertised()].map(({ host, port }) =>
    join(string(host), int32(port)),
  );
  const at = buffer.indexOf(own!);
  return at < 0 ? buffer : join(buffer.subarray(0, at), given!, buffer.subarray(at + own!.length));
};

/** The APIs that are read, by their keys. Each has the last of its versions with no tagged fields. */
type Apis = Map<number, { newest: number; handle: Api }>;

function apisFor(records?: RecordOptions): Apis {
  const apis: Apis = new Map();
  apis.set(KEYS.metadata, { newest: 8, handle: readdress });
  apis.set(KEYS.findCoordinator, { newest: 2, handle: readdress });
  const reading =
    (api: Api<RecordOptions>): Api =>
    (exchange) =>
      records ? api({ ...exchange, ...records }) : passOn(exchange);
  apis.set(KEYS.produce, { newest: 8, handle: reading(produce) });
  apis.set(KEYS.fetch, { newest: 11, handle: reading(fetch) });
  apis.set(KEYS.offsetCommit, { newest: 7, handle: reading(offsetCommit) });
  return apis;
}

/** Offers the client only the versions that the interceptor reads. */
function limitVersions(response: Reader, version: number, apis: Apis): Buffer {
  if (response.int16() !== 0) return response.buffer;
  const head = response.buffer.subarray(0, response.offset);
  // From version 3, the count is one byte and one too high, and each entry ends with an empty list of tags.
  const compact = version >= 3;
  const count = compact ? response.take(1)[0]! - 1 : response.int32();
  const entries = Array.from({ length: count }, () => response.take(compact ? 7 : 6)).flatMap((entry) => {
    const [key, newest] = [entry.readInt16BE(), entry.readInt16BE(4)];
    int16(Math.min(newest, apis.get(key)?.newest ?? newest)).copy(entry, 4);
    return HIDDEN.includes(key) ? [] : [entry];
  });
  const list = compact ? join(Buffer.from([entries.length + 1]), ...entries) : array(entries);
  return join(head, list, response.take(response.left));
}

function serve(client: Socket, options: KafkaOptions, apis: Apis): void {
  const broker = new BrokerConnection(options.broker);
  const closed = deferred();

  async function respond(frame: Buffer): Promise<Buffer | undefined> {
    const request = new Reader(frame);
    const [key, version] = [request.int16(), request.int16(), request.int32(), request.string()];
    const ask = async (): Promise<Reader> =>
      Object.assign(new Reader(await broker.ask(frame)), { offset: 4 });
    if (key === KEYS.apiVersions) return limitVersions(await ask(), version, apis);
    const api = apis.get(key);
    if (!api) return broker.ask(frame);
    if (version > api.newest)
      throw new Error(`A Kafka client used version ${version} of API ${key}, which it was not offered`);
    return api.handle({ ...options, version, request, ask, abandoned: () => closed.promise });
  }

  // One request at a time, as a broker takes them.
  let latest = Promise.resolve();
  readFrames(client, (frame) => {
    latest = latest.then(async () => {
      if (client.destroyed) return;
      const response = await respond(frame).catch((error: unknown) => {
        if (!(error instanceof ConnectionLost)) options.fail(error);
      });
      if (!response) client.destroy();
      else if (response.length > 0) client.write(bytes(response));
    });
  });
  client.on('error', () => {});
  client.on('close', () => {
    closed.resolve();
    // A publish that is being held can still arrive after its sender has gone.
    void latest.then(() => broker.close());
  });
}

/** Stands in for a cluster of one broker, for any Kafka client. With no `records`, it only gives its own address. */
export function kafkaInterceptor(options: KafkaOptions, records?: RecordOptions): Server {
  const apis = apisFor(records);
  return createServer({ noDelay: true }, (client) => serve(client, options, apis));
}
