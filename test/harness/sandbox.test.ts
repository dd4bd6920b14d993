// The network that a command gets, without a search around it.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer as createHttp } from 'node:http';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { acceptTls } from '../../dist/chaos/engines/command/dependencies/sockets.js';
import { workerDestinations } from '../../dist/chaos/run/destinations.js';
import { createAuthority } from '../../dist/chaos/sandbox/authority.js';
import { findNamed, namedIn, portsFor } from '../../dist/chaos/sandbox/destinations.js';
import { listeners, portsOf } from '../../dist/chaos/sandbox/listeners.js';
import { Resolver } from '../../dist/chaos/sandbox/resolver.js';
import { Sandbox } from '../../dist/chaos/sandbox/sandbox.js';
import { allow, confine } from '../../dist/chaos/servers/confine.js';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { runPrepare } from '../../dist/chaos/servers/prepare.js';
import { startRedis } from '../../dist/chaos/servers/redis.js';
import { startWebServer } from '../../dist/chaos/servers/web-server.js';
import { listen } from '../support/listen.ts';
import { scratchFolder, serverHost, sharedPostgres } from '../support/servers.ts';

const [host, folder] = [serverHost(), scratchFolder()];
let confinement;
beforeAll(async () => void (confinement = await confine(host, 'test')));

const reach = (more) => allow(confinement, { named: [], usual: {}, watched: portsOf(listeners()), ...more });
const node = (code) =>
  runPrepare('node --input-type=module -e "$CODE"', '.', { CODE: code }, [], confinement);

async function service() {
  const heard = [];
  const { server, url } = await listen({}, ({ url }, response) => response.end(String(heard.push(url))));
  onTestFinished(() => server.close().closeAllConnections());
  return { url, heard, address: { host: 'localhost', port: Number(new URL(url).port) } };
}

test('any program reaches what is named, and is told the line for what is not', async () => {
  const [named, other] = [await service(), await service()];
  await reach({ named: [named.address] });
  const get = (url) =>
    runPrepare(`python3 -c "import urllib.request as r; r.urlopen('${url}')"`, '.', {}, [], confinement);
  await get(`${named.url}/a`);
  await expect(get(other.url)).rejects.toThrow(`hosts: ['localhost:${other.address.port}']`);
  await expect(get('https://api.example.test')).rejects.toThrow("hosts: ['api.example.test']");
  expect([named.heard, other.heard]).toEqual([['/a'], []]);
});

test("a Unix socket, such as that of the user's own Postgres, is out of reach", async () => {
  const path = join(tmpdir(), `saga-chaos-test-${process.pid}.sock`);
  const heard = [];
  const server = createServer((client) => heard.push(client.end())).listen(path);
  onTestFinished(() => server.close());
  await reach();
  await expect(node(`(await import('net')).connect('${path}')`)).rejects.toThrow(path);
  expect(heard).toEqual([]);
});

test("the usual ports lead to the suite's stores, whatever the host, the user and the database", async () => {
  const [database, redis] = [
    await createScratchDatabase(host, await sharedPostgres(host)),
    await startRedis(host),
  ];
  await reach({ usual: { 5432: database, 6379: redis } });
  await node(`
    import assert from 'assert'; import pg from 'pg'; import { createClient } from '@redis/client';
    const client = new pg.Client('postgres://app:secret@db.example.test/app?application_name=my app');
    await client.connect();
    const { rows } = await client.query("select current_database() as name, current_setting('application_name') as app, pg_backend_pid() as pid");
    assert.deepEqual(rows, [{ name: '${new URL(database).pathname.slice(1)}', app: 'my app', pid: client.processID }]);
    assert.equal(await (await createClient({ socket: { reconnectStrategy: false } }).connect()).incr('n'), 1);
    process.exit();`);
});

test('a web server is reached from outside, and reaches what is named after it has started', async () => {
  await reach();
  writeFileSync(
    join(folder, 'relay.mjs'),
    `import { createServer } from 'http';
    createServer((request, response) => fetch(request.headers.to).then(() => response.end('sent'), () => response.end('refused')))
      .listen(process.env.PORT);`,
  );
  const origin = await startWebServer(host, { command: 'node relay.mjs' }, 'relay', folder, {}, confinement);
  const { url, heard, address } = await service();
  const send = async () => (await fetch(origin, { headers: { to: url } })).text();
  expect([await send(), heard]).toEqual(['refused', []]);
  await reach({ named: [address] });
  await expect.poll(send).toBe('sent');
});

test("a host is named on the web's ports and on those that are given, and not on a database's", () => {
  const named = namedIn(['staging.example:8443', 'localhost:4010']);
  const isNamed = (host, port) => findNamed(named, { host, port }) !== undefined;
  expect([443, 8443, 5432].map((port) => isNamed('staging.example', port))).toEqual([true, true, false]);
  expect([4010, 443].map((port) => isNamed('127.0.0.1', port))).toEqual([true, false]);
});

test('a command whose harness has gone before it began is not left running', async () => {
  const network = { confinement, resolver: new Resolver(), ports: [], accept() {} };
  const { child } = new Sandbox('sleep 1000', { cwd: folder, env: process.env, output: 2 }, network);
  child.disconnect();
  expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
});

test('no connection is lost that comes while its port is being opened', async () => {
  const ports = Array.from({ length: 50 }, (_, index) => 20_000 + index);
  writeFileSync(
    join(folder, 'eager.mjs'),
    `import { connect } from 'net'; import { writeFileSync } from 'fs';
    let left = ${ports.length};
    const dial = (port) =>
      connect(port, '127.0.0.1').on('error', () => dial(port)).on('data', () => --left || process.exit())
        .on('connect', function () { this.setTimeout(20_000, () => process.exit(1)) });
    ${JSON.stringify(ports)}.forEach(dial);
    writeFileSync('dialling', '');`,
  );
  const network = {
    confinement,
    resolver: new Resolver(),
    ports: [],
    accept: (client) => client.write('hi'),
  };
  const sandbox = new Sandbox('node eager.mjs', { cwd: folder, env: process.env, output: 2 }, network);
  await expect.poll(() => existsSync(join(folder, 'dialling'))).toBe(true);
  sandbox.open(ports);
  await once(sandbox.child, 'close');
  expect(sandbox.ending.code).toBe(0);
});

test("a worker's second copy can listen on the port that its first has opened outside", async () => {
  const { server, url } = await listen({}, () => {});
  const { port } = new URL(url);
  await once(server.close(), 'close');
  const start = (then) => {
    const ports = portsFor(workerDestinations([], {}));
    const network = { confinement, resolver: new Resolver(), ports, publishes: true, accept() {} };
    const command = `node -e "http.createServer((_, reply) => reply.end()).listen(${port}, ${then})"`;
    return new Sandbox(command, { cwd: folder, env: process.env, output: 2 }, network);
  };
  const first = start('Date');
  onTestFinished(() => first.child.disconnect());
  await expect.poll(() => fetch(url).then(({ status }) => status)).toBe(200);
  const second = start('process.exit');
  await once(second.child, 'close');
  expect(second.ending.code).toBe(0);
});

const HOSTED = 'https://api.example.test/hello';
const CLIENTS = {
  Node: ['get.mjs', `await fetch('${HOSTED}')`, 'node'],
  Python: ['get.py', `import urllib.request as r; r.urlopen('${HOSTED}')`, 'python3'],
};

test.each(Object.entries(CLIENTS))(
  '%s trusts the certificate of an https host that is in its code',
  async (_, [file, code, program]) => {
    const authority = await createAuthority(confinement.folder, process.env);
    writeFileSync(join(folder, file), code);
    const heard = [];
    const server = createHttp(({ headers, url }, response) =>
      response.end(String(heard.push(headers.host + url))),
    );
    const accept = (client, { host }) =>
      server.emit('connection', acceptTls(client, authority.contextFor(host)));
    const sandbox = new Sandbox(
      `${program} ${file}`,
      { cwd: folder, env: authority.trustedIn(process.env), output: 2 },
      { confinement, resolver: new Resolver(), ports: [443], accept },
    );
    await once(sandbox.child, 'close');
    expect([sandbox.ending.code, heard]).toEqual([0, ['api.example.test/hello']]);
  },
);
