// Starts one server as on a new machine, puts it to use, and prints what it answered. See new-machine.ts.
/* global fetch */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';

const [server, home, path] = process.argv.slice(2);

// Every folder of the user's is closed to others, as root's home is.
process.umask(0o077);
for (const name of ['cache', 'tmp']) fs.mkdirSync(join(home, name), { recursive: true });
const own = { HOME: home, XDG_CACHE_HOME: join(home, 'cache'), TMPDIR: join(home, 'tmp') };
Object.assign(process.env, own, { PATH: path, GOPATH: join(home, 'go'), GOFLAGS: '-modcacherw' });

// Debian keeps these two off PATH, where the harness looks for them by name.
const { existsSync } = fs;
fs.existsSync = (file) => !/^\/usr\/lib\/(postgresql|rabbitmq)/.test(file) && existsSync(file);
syncBuiltinESMExports();

const { CleanUps } = await import('../../dist/chaos/run/clean-ups.js');
const cleanUps = new CleanUps(console.error);
const host = { logFolder: home, say: console.error, onClose: cleanUps.add, fail: console.error };
const load = () => import(`../../dist/chaos/servers/${server}.js`);

const USES = {
  /** Each answer needs a file that the server opens only when it is asked. */
  async postgres({ startPostgres }) {
    const { default: pg } = await import('pg');
    const client = new pg.Client(await startPostgres(host));
    await client.connect();
    cleanUps.add(() => client.end());
    const ask = async (text) => (await client.query({ text, rowMode: 'array' })).rows[0]?.[0];
    await ask('create extension pgcrypto');
    return {
      version: await ask('show server_version'),
      timeZone: await ask("select (timestamptz '2020-01-01 00:00Z' at time zone 'Asia/Tokyo')::text"),
      extension: await ask("select encode(digest('a', 'md5'), 'hex')"),
      dictionary: await ask("select to_tsvector('english', 'the refunds')::text"),
      outputPlugin: await ask("load 'pgoutput'").then(() => 'loaded'),
      home: await ask(`select pg_ls_dir(${client.escapeLiteral(home)})`).then(
        () => 'open',
        ({ code }) => (code === '42501' ? 'closed' : code),
      ),
    };
  },
  async redis({ startRedis }) {
    const { createClient } = await import('@redis/client');
    const client = await createClient({ url: await startRedis(host) }).connect();
    cleanUps.add(() => client.destroy());
    return { version: /redis_version:(\S+)/.exec(await client.info('server'))[1] };
  },
  async mysql({ startMysql, connectToMysql }) {
    const client = await connectToMysql(await startMysql(host));
    cleanUps.add(() => client.destroy());
    return (await client.query('select version() as version'))[0][0];
  },
  async sqlite({ findSqlite }) {
    await (await findSqlite(host)).run(join(home, 'app.db'), 'create table posts (id);');
    return { made: fs.existsSync(join(home, 'app.db')) };
  },
  async temporal({ startTemporal }) {
    const { Client, Connection } = await import('@temporalio/client');
    const { address, namespace } = await startTemporal(host, home);
    const connection = await Connection.connect({ address });
    cleanUps.add(() => connection.close());
    const { workflow } = new Client({ connection, namespace });
    const handle = await workflow.start('any', { workflowId: 'first', taskQueue: 'none' });
    return { status: (await handle.describe()).status.name };
  },
  async toxiproxy({ startToxiproxy }) {
    return (await fetch(`${await startToxiproxy(host)}/version`)).json();
  },
  async rabbitmq({ startRabbitmq }) {
    const { connect } = await import('amqplib');
    const client = await connect(await startRabbitmq(host));
    cleanUps.add(() => client.close());
    return { version: client.connection.serverProperties.version };
  },
};

try {
  console.log(JSON.stringify(await USES[server](await load())));
} finally {
  await cleanUps.run();
  // Whoever started this may not be allowed to.
  fs.rmSync(home, { recursive: true });
}
