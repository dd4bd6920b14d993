import { execa } from 'execa';
import { UsageError } from '../core/errors.js';
import { START_MS } from '../core/host.js';
import { addressOf } from '../network/address.js';
import { tailOf } from './log-tail.js';

const GUARD = new URL('own-servers-only.js', import.meta.url).href;

/** Runs one of the suite's `prepare` commands. `servers` are the URLs that it may reach. */
export async function runPrepare(
  command: string,
  cwd: string,
  env: Record<string, string>,
  servers: string[],
): Promise<void> {
  const { failed, timedOut, all } = await execa(command, {
    shell: true,
    cwd,
    env: {
      ...env,
      NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --import=${GUARD}`,
      SAGA_CHAOS_SERVERS: JSON.stringify(servers.map((url) => addressOf(new URL(url)))),
      npm_config_update_notifier: 'false',
    },
    stdin: 'ignore',
    all: true,
    reject: false,
    timeout: START_MS,
    killSignal: 'SIGKILL',
  });
  if (!failed) return;
  const how = timedOut ? `did not end within ${START_MS / 1000} s` : 'failed';
  throw new UsageError(`prepare: \`${command}\` ${how}:\n${tailOf(all)}`);
}
