import { execa } from 'execa';
import { UsageError } from '../core/errors.js';
import { addressOf } from '../network/address.js';
import type { Confinement } from '../sandbox/sandbox.js';
import { shellCommand } from './confine.js';
import { tailOf } from './log-tail.js';

/** A large project's build takes minutes. */
const LONGEST_MS = 600_000;
const GUARD = new URL('own-servers-only.js', import.meta.url).href;

/** With no network of its own, at least its Node processes are held to the suite's servers. */
function guarded(servers: string[]): Record<string, string> {
  return {
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --import=${GUARD}`,
    SAGA_CHAOS_SERVERS: JSON.stringify(servers.map((url) => addressOf(new URL(url)))),
  };
}

/** Runs one of the suite's `prepare` commands. `servers` are the URLs of the suite's servers. */
export async function runPrepare(
  command: string,
  cwd: string,
  env: Record<string, string>,
  servers: string[],
  confinement?: Confinement,
): Promise<void> {
  const own = {
    ...process.env,
    ...env,
    ...(!confinement && guarded(servers)),
    npm_config_update_notifier: 'false',
  };
  const shell = shellCommand(command, own, confinement);
  const { failed, timedOut, all } = await execa(shell.command, shell.args, {
    cwd,
    env: shell.env,
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
    timeout: LONGEST_MS,
    killSignal: 'SIGKILL',
  });
  if (!failed) return;
  const how = timedOut ? `did not end within ${LONGEST_MS / 1000} s` : 'failed';
  throw new UsageError(`prepare: \`${command}\` ${how}:\n${tailOf(all)}`);
}
