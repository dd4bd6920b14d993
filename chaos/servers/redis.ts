import { randomBytes } from 'node:crypto';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, packageCommand, type Program } from './install.js';
import { startServer } from './server.js';

const REDIS: Program = {
  name: 'Redis',
  version: '8.8.0',
  binary: 'redis-server',
  sources: [condaForge('redis-server=8.8.0')],
  command: packageCommand({ brew: 'redis', apt: 'redis-server', dnf: 'redis' }),
};

async function probe(url: string): Promise<void> {
  const { createClient } = await import('@redis/client');
  const client = createClient({ url, socket: { reconnectStrategy: false } }).on('error', () => {});
  await client.connect();
  await client.ping().finally(() => client.destroy());
}

/** Returns its URL. */
export async function startRedis(host: Host, name = 'Redis'): Promise<string> {
  const command = await findProgram(REDIS, host.say);
  const password = randomBytes(16).toString('hex');
  const url = (port: number): string => `redis://:${password}@127.0.0.1:${port}`;
  return url(
    await startServer(host, {
      name,
      launch: (port) => ({
        command,
        args: ['--bind', '127.0.0.1', '--port', String(port), '--requirepass', password, '--save', ''],
        env: { LC_ALL: 'C' },
      }),
      probe: (port) => probe(url(port)),
    }),
  );
}
