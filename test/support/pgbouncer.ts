import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram, packageCommand } from '../../dist/chaos/servers/install.js';
import { execute } from '../../dist/chaos/servers/postgres.js';
import { startServer } from '../../dist/chaos/servers/server.js';

const WRAPPER = `#!/bin/sh
root=$(dirname "$0")/..
LD_LIBRARY_PATH=$(echo "$root"/usr/lib/*-linux-* | tr ' ' :) exec "$root/usr/sbin/pgbouncer" "$@"
`;

/** conda-forge has no PgBouncer. This unpacks the system's package and what it lacks, and changes nothing else. */
const apt = {
  name: 'apt',
  needs: 'apt-get',
  async install(prefix) {
    const state = join(prefix, 'apt');
    for (const folder of ['apt/lists/partial', 'apt/archives/partial', 'bin'])
      await mkdir(join(prefix, folder), { recursive: true });
    const own = [`Dir::State::Lists=${state}/lists`, `Dir::Cache=${state}`, 'Debug::NoLocking=1'];
    const aptGet = (...args) => execa('apt-get', [...own.flatMap((each) => ['-o', each]), '-qq', ...args]);
    await aptGet('update');
    await aptGet('install', '--download-only', '--no-install-recommends', 'pgbouncer');
    for (const name of await readdir(join(state, 'archives')))
      if (name.endsWith('.deb')) await execa('dpkg-deb', ['-x', join(state, 'archives', name), prefix]);
    await rm(state, { recursive: true });
    await writeFile(join(prefix, 'bin/pgbouncer'), WRAPPER, { mode: 0o755 });
  },
};

const PGBOUNCER = {
  name: 'PgBouncer',
  version: 'system',
  binary: 'pgbouncer',
  folders: ['/usr/sbin'],
  sources: [apt],
  command: packageCommand({ brew: 'pgbouncer', apt: 'pgbouncer', dnf: 'pgbouncer' }),
};

/** PgBouncer in transaction mode, in front of the server of `url`. Returns its port. */
export async function startPgbouncer(host, url) {
  const command = await findProgram(PGBOUNCER, host.say);
  const { port: upstream, username, password } = new URL(url);
  return startServer(host, {
    name: 'PgBouncer',
    async launch(port) {
      const folder = await mkdtemp(join(host.logFolder, 'pgbouncer-'));
      const settings = [
        ...['[databases]', `* = host=127.0.0.1 port=${upstream}`, '[pgbouncer]', 'pool_mode = transaction'],
        ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
        ...['auth_type = scram-sha-256', `auth_file = ${folder}/users`],
        // So that a client's next transaction is on another session, as it is under load.
        'server_round_robin = 1',
      ];
      await writeFile(join(folder, 'users'), `"${username}" "${password}"\n`);
      await writeFile(join(folder, 'pgbouncer.ini'), `${settings.join('\n')}\n`);
      const user = process.getuid() === 0 ? ['-u', 'nobody'] : [];
      return { command, args: [...user, join(folder, 'pgbouncer.ini')] };
    },
    probe: (port) => execute(Object.assign(new URL(url), { port }).href, 'select'),
  });
}
