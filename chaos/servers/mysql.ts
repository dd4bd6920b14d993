import { randomBytes } from 'node:crypto';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Connection } from 'mysql2/promise';
import type { Host } from '../core/host.js';
import { succeeds } from '../core/wait.js';
import { condaForge } from './conda-forge.js';
import { findProgram, installOnce, type Program } from './install.js';
import { startServer, type ServerCommand } from './server.js';

/** Gives nothing for MariaDB, whose server has the same name and another log, and for a MySQL before 8. */
async function versionOf(program: string): Promise<string | undefined> {
  const { stdout = '' } = await execa(program, ['--no-defaults', '--version'], { reject: false });
  return /mariadb/i.test(stdout) ? undefined : /\bVer ((?:[89]|\d\d)\.[\d.]+)/.exec(stdout)?.[1];
}

const MYSQL: Program = {
  name: 'MySQL',
  version: '8.4.2',
  binary: 'mysqld',
  fits: versionOf,
  sources: [condaForge('mysql-server=8.4.2')],
  command: 'conda install -c conda-forge mysql-server',
};

const DATABASE = 'saga_chaos';

/** The data is thrown away after the run, so nothing needs to reach the disk. */
const THROWAWAY = [
  ...['--innodb-flush-log-at-trx-commit=0', '--sync-binlog=0', '--innodb-doublewrite=OFF'],
  ...['--loose-innodb-redo-log-capacity=8M', '--innodb-use-native-aio=OFF', '--performance-schema=OFF'],
];
const SETTINGS = [
  ...['--bind-address=127.0.0.1', '--loose-mysqlx=OFF', '--skip-name-resolve', '--max-connections=500'],
  // With no TLS, a client that only prefers it sends statements that can be read.
  '--tls-version=',
  // MySQL's own defaults, which conda-forge's build lacks.
  ...['--character-set-server=utf8mb4', '--collation-server=utf8mb4_0900_ai_ci'],
  ...['--log-bin=binlog', '--binlog-row-metadata=FULL', '--log-bin-trust-function-creators'],
  ...['--secure-file-priv=NULL', '--plugin-load-add=mysql_clone.so'],
];

/** What a further server can start from. */
export interface MysqlClone {
  data: string;
  password: string;
}

/** It runs as root only when told to. */
const common = (data: string): string[] => [
  ...['--no-defaults', `--datadir=${data}`, ...THROWAWAY],
  ...(process.getuid?.() === 0 ? ['--user=root'] : []),
];

/** Filling a data folder takes several times as long as starting on one, so an empty one is kept. */
async function emptyData(command: string): Promise<string> {
  return installOnce(`mysql-data-${await versionOf(command)}`, async (prefix) => {
    await execa(command, [...common(prefix), '--initialize-insecure'], { extendEnv: false });
  });
}

async function prepare(
  command: string,
  password: string,
  port: number,
  from: string,
): Promise<ServerCommand> {
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-mysql-'));
  const [data, initFile] = [join(folder, 'data'), join(folder, 'init.sql')];
  await cp(from, data, { recursive: true });
  const statements = [
    'drop user if exists root@localhost',
    `create user if not exists root@'%' identified by '${password}'`,
    `grant all on *.* to root@'%' with grant option`,
    `create database if not exists ${DATABASE}`,
  ];
  await writeFile(initFile, statements.map((each) => `${each};\n`).join(''));
  const own = [`--port=${port}`, `--init-file=${initFile}`, '--socket=socket'];
  return { command, args: [...common(data), ...SETTINGS, ...own], folder };
}

/** The first login takes the server's key, which many clients refuse to ask for. Later ones are checked against its cache. */
export async function connectToMysql(uri: string): Promise<Connection> {
  const { createConnection } = await import('mysql2/promise');
  return (await createConnection({ uri, multipleStatements: true, allowPublicKeyRetrieval: true })).on(
    'error',
    () => {},
  );
}

/** The server itself knows where a routine's body ends. `DELIMITER` is a command of the `mysql` program's. */
function withoutDelimiters(script: string): string {
  const [start, ...rest] = script.split(/^[ \t]*delimiter[ \t]+(\S+)[ \t]*\r?$/im);
  return (
    start + rest.map((part, index) => (index % 2 ? part.replaceAll(rest[index - 1]!, ';') : '')).join('')
  );
}

export async function executeOnMysql(url: string, script: string): Promise<void> {
  const connection = await connectToMysql(url);
  // It takes an empty text for an error.
  await connection.query(`do 0;\n${withoutDelimiters(script)}`).finally(() => connection.destroy());
}

/** Returns the URL of a user who may do anything, at a database that is empty or as in `clone`. */
export async function startMysql(host: Host, clone?: MysqlClone): Promise<string> {
  const program = await findProgram(MYSQL, host.say);
  const { data, password } = clone ?? {
    data: await emptyData(program),
    password: randomBytes(16).toString('hex'),
  };
  const url = (port: number): string => `mysql://root:${password}@127.0.0.1:${port}/${DATABASE}`;
  return url(
    await startServer(host, {
      name: 'MySQL',
      launch: (port) => prepare(program, password, port, data),
      probe: (port) => executeOnMysql(url(port), ''),
    }),
  );
}

/** Gives nothing if the server lacks the plugin, or has a table that a clone would leave empty. */
export async function cloneMysql(host: Pick<Host, 'onClose'>, url: string): Promise<MysqlClone | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-mysql-'));
  host.onClose(() => rm(folder, { recursive: true, force: true }));
  const data = join(folder, 'data');
  const connection = await connectToMysql(url);
  const [others] = await connection.query(
    `select 1 from information_schema.tables where engine <> 'InnoDB' and table_schema not in ('mysql', 'performance_schema')`,
  );
  const isCloned =
    (others as unknown[]).length === 0 &&
    (await succeeds(connection.query('clone local data directory = ?', [data])));
  connection.destroy();
  return isCloned ? { data, password: new URL(url).password } : undefined;
}
