import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { chown, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, packageCommand, type Program } from './install.js';
import { startServer, type ServerCommand } from './server.js';
import { NOBODY, privatePrefixes, reachableFolder, relocate } from './unprivileged.js';

const DEBIAN = '/usr/lib/postgresql';

const POSTGRES: Program = {
  name: 'Postgres',
  version: '18.6',
  binary: 'postgres',
  // Debian keeps the server off PATH.
  folders: (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN, version, 'bin')),
  sources: [condaForge('postgresql=18.6')],
  command: packageCommand({
    brew: 'postgresql@18 && brew link postgresql@18',
    apt: 'postgresql',
    dnf: 'postgresql-server',
  }),
};

const SETTINGS = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=300'];
const THROWAWAY = [
  // The data is thrown away after the run, so nothing needs to reach the disk.
  ...['fsync=off', 'synchronous_commit=off', 'full_page_writes=off'],
  // A project's migrations may make a slot for change data capture, which nothing here reads.
  ...['wal_level=logical', 'max_slot_wal_keep_size=1GB'],
];

export interface PostgresOptions {
  /** Each is `name=value`. @default those that keep commits off the disk */
  settings?: string[];
  /** Starts from a base backup of the server at `url`, one that was started here. A standby goes on following it. */
  copyOf?: { url: string; standby: boolean };
}

/** The program that fills a data folder, and its arguments. */
function filler(passwordFile: string, { copyOf }: PostgresOptions): [string, ...string[]] {
  if (!copyOf)
    return ['initdb', '-Upostgres', '-Ascram-sha-256', '--pwfile', passwordFile, '--no-locale', '-EUTF8'];
  return [
    'pg_basebackup',
    '-d',
    copyOf.url,
    '--checkpoint=fast',
    '--no-manifest',
    ...(copyOf.standby ? ['-R'] : []),
  ];
}

async function prepare(
  program: string,
  password: string,
  port: number,
  options: PostgresOptions,
): Promise<ServerCommand> {
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  const prefixes = user ? privatePrefixes(program) : [];
  const name = 'saga-chaos-postgres-';
  const folder = await (user ? reachableFolder(name, prefixes) : mkdtemp(join(tmpdir(), name)));
  try {
    const passwordFile = join(folder, 'password');
    const [fill, ...flags] = filler(passwordFile, options);
    let bin = dirname(await realpath(program));
    if (prefixes.length > 0) {
      await relocate(bin, [fill, 'postgres'], prefixes, folder);
      bin = join(folder, 'bin');
    }
    const data = join(folder, 'data');
    await writeFile(passwordFile, password);
    if (user) for (const path of [passwordFile, folder]) await chown(path, user.uid, user.gid);
    await execa(join(bin, fill), ['-D', data, '--no-sync', ...flags], {
      ...user,
      cwd: folder,
      extendEnv: false,
      env: { PATH: process.env.PATH },
    });
    const settings = [...SETTINGS, ...(options.settings ?? THROWAWAY)];
    const args = ['-D', data, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
    return {
      command: join(bin, 'postgres'),
      args,
      env: { LC_ALL: 'C' },
      user,
      folder,
      stopSignal: 'SIGQUIT',
    };
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

export async function withClient<T>(
  connectionString: string,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000 }).on('error', () => {});
  try {
    await client.connect();
    return await work(client);
  } finally {
    await client.end();
  }
}

export async function execute(connectionString: string, statement: string): Promise<void> {
  await withClient(connectionString, (client) => client.query(statement));
}

/** Returns the URL of a superuser. */
export async function startPostgres(host: Host, options: PostgresOptions = {}): Promise<string> {
  const program = await findProgram(POSTGRES, host.say);
  const password = options.copyOf ? new URL(options.copyOf.url).password : randomBytes(16).toString('hex');
  const url = (port: number): string =>
    `postgres://postgres:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
  return url(
    await startServer(host, {
      name: 'Postgres',
      launch: (port) => prepare(program, password, port, options),
      probe: (port) => execute(url(port), 'select'),
    }),
  );
}

/** A database that is dropped at the end of the run: an empty one, or a copy of the one at `templateUrl`. Returns its URL. */
export async function createScratchDatabase(
  host: Pick<Host, 'onClose'>,
  serverUrl: string,
  templateUrl?: string,
): Promise<string> {
  const template = templateUrl ? new URL(templateUrl).pathname.slice(1) : 'template0';
  const name = `saga_chaos_${randomBytes(6).toString('hex')}`;
  await execute(serverUrl, `create database ${name} template ${template}`);
  host.onClose(() => execute(serverUrl, `drop database ${name} with (force)`));
  // A copy lacks what `alter database … set` has set, such as a search path.
  if (templateUrl)
    await execute(
      serverUrl,
      `insert into pg_db_role_setting
       select (select oid from pg_database where datname = '${name}'), setrole, setconfig from pg_db_role_setting
       where setdatabase = (select oid from pg_database where datname = '${template}')`,
    );
  return Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
}
