import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, packageCommand, type Program } from './install.js';
import { startServer, type OnUp, type ServerCommand } from './server.js';

/** What Debian has on PATH is a wrapper that changes user, and writes to the system's folders. */
const DEBIAN = '/usr/lib/rabbitmq/bin/rabbitmq-server';

const RABBITMQ: Program = {
  name: 'RabbitMQ',
  version: '4.2.5',
  binary: 'rabbitmq-server',
  sources: [condaForge('rabbitmq-server=4.2.5')],
  command: packageCommand({ brew: 'rabbitmq', apt: 'rabbitmq-server', dnf: 'rabbitmq-server' }),
};

/** One scheduler that does not spin, and Erlang's own port on loopback. */
const ERLANG = '+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}';

async function prepare(
  command: string,
  env: NodeJS.ProcessEnv,
  password: string,
  port: number,
): Promise<ServerCommand> {
  const folder = await mkdtemp(join(tmpdir(), 'saga-chaos-rabbitmq-'));
  const settings = [
    `listeners.tcp.1 = 127.0.0.1:${port}`,
    'default_user = chaos',
    `default_pass = ${password}`,
  ];
  await writeFile(join(folder, 'rabbitmq.conf'), `${settings.join('\n')}\n`);
  const own = {
    NODENAME: `saga-chaos-${port}@localhost`,
    DIST_PORT: String(await getPort({ host: '127.0.0.1' })),
    SERVER_ADDITIONAL_ERL_ARGS: ERLANG,
    LOGS: '-',
    CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    // Named so that none of the system's are read or written.
    ...Object.fromEntries(
      [
        'CONF_ENV_FILE',
        'CONFIG_FILES',
        'ADVANCED_CONFIG_FILE',
        'ENABLED_PLUGINS_FILE',
        'MNESIA_BASE',
        'LOG_BASE',
      ].map((name) => [name, join(folder, name.toLowerCase())]),
    ),
  };
  const prefixed = Object.fromEntries(
    Object.entries(own).map(([name, value]) => [`RABBITMQ_${name}`, value]),
  );
  return {
    command,
    args: [],
    cwd: folder,
    folder,
    env: { ...env, ...prefixed, HOME: folder },
  };
}

/** Returns its URL. */
export async function startRabbitmq(host: Host, onUp?: OnUp): Promise<string> {
  const command = existsSync(DEBIAN) ? DEBIAN : await findProgram(RABBITMQ, host.say);
  const base = { PATH: `${dirname(command)}:${process.env.PATH}`, LC_ALL: 'C.UTF-8' };
  // Erlang would otherwise start an epmd of its own, as a daemon that outlives the run.
  const epmdPort = await startServer(host, {
    name: 'epmd',
    launch: (port) => ({
      command: 'epmd',
      args: ['-address', '127.0.0.1', '-port', String(port)],
      env: base,
    }),
    probe: (port) => execa('epmd', ['-port', String(port), '-names'], { env: base }),
  });

  const { connect } = await import('amqplib');
  const password = randomBytes(16).toString('hex');
  const url = (port: number): string => `amqp://chaos:${password}@127.0.0.1:${port}`;
  return url(
    await startServer(host, {
      name: 'RabbitMQ',
      onUp,
      launch: (port) => prepare(command, { ...base, ERL_EPMD_PORT: String(epmdPort) }, password, port),
      probe: async (port) => (await connect(url(port), { timeout: 5000 })).on('error', () => {}).close(),
    }),
  );
}
