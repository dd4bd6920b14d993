import { randomBytes } from 'node:crypto';
import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Connection } from 'mysql2/promise';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, installOnce, type Program } from './install.js';
import type { ServerCommand } from './orphan-reaper.js';
import { startServer } from './server.js';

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
/** With no TLS, a client that only prefers it sends statements that can be read. */
const SETTINGS = [
  // MySQL's own defaults, which conda-forge's build lacks.
  ...['--character-set-server=utf8mb4', '--collation-server=utf8mb4_0900_ai_ci'],
  ...[
    '--bind-address=127.0.0.1',
    '--loose-mysqlx=OFF',
    '--tls-version=',
    '--skip-name-resolve',
    '--max-connections=500',
  ],
  ...[
    '--log-bin=binlog',
    '--binlog-row-metadata=FULL',
    '--log-bin-trust-function-creators',
    '--secure-file-priv=NULL',
  ],
];

/** It runs as root only when told to. */
const common = (data: string): string[] => [
  ...['--no-defaults', `--datadir=${data}`, ...THROWAWAY],
  ...(process.getuid?.() === 0 ? ['--user=root'] : []),
];

async function prepare(command: string, password: string, port: number): Promise<ServerCommand> {
  // Filling a data folder takes several times as long as starting on one.
  const empty = await installOnce(`mysql-data-${await versionOf(command)}`, async (prefix) => {
    await execa(command, [...common(prefix), '--initialize-insecure'], { extendEnv: false });
  });
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-mysql-'));
  const [data, initFile] = [join(folder, 'data'), join(folder, 'init.sql')];
  await cp(empty, data, { recursive: true });
  const statements = [
    'drop user root@localhost',
    `create user root@'%' identified by '${password}'`,
    `grant all on *.* to root@'%' with grant option`,
    `create database ${DATABASE}`,
  ];
  await writeFile(initFile, statements.map((each) => `${each};\n`).join(''));
  const own = [`--port=${port}`, `--init-file=${initFile}`, '--socket=socket'];
  return { command, args: [...common(data), ...SETTINGS, ...own], folder, stopSignal: 'SIGKILL' };
}

/** The first login takes the server's key, which many clients refuse to ask for. Later ones are checked against its cache. */
export async function connectToMysql(uri: string): Promise<Connection> {
  const { createConnection } = await import('mysql2/promise');
  return (await createConnection({ uri, multipleStatements: true, allowPublicKeyRetrieval: true })).on('error', () => {});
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

/** Returns the URL of a user who may do anything, at an empty database. */
export async function startMysql(host: Host): Promise<string> {
  const program = await findProgram(MYSQL, host.say);
  const password = randomBytes(16).toString('hex');
  const url = (port: number): string => `mysql://root:${password}@127.0.0.1:${port}/${DATABASE}`;
  return url(
    await startServer(host, {
      name: 'MySQL',
      launch: (port) => prepare(program, password, port),
      probe: (port) => executeOnMysql(url(port), ''),
    }),
  );
}
