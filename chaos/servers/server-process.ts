import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, closeSync, openSync } from 'node:fs';
import type { Writable } from 'node:stream';
import type { Host } from '../core/host.js';
import { guard, type GuardOptions } from './guard.js';

export interface ServerCommand extends Pick<GuardOptions, 'stopSignal' | 'folder'> {
  command: string;
  args: string[];
  cwd?: string;
  /** All of it but PATH: the user's TEMPORAL_* and PG* settings are for their own servers. */
  env?: NodeJS.ProcessEnv;
  user?: { uid: number; gid: number };
}

interface Life {
  server: ChildProcess;
  guarding: ChildProcess;
  /** The guard has ended. */
  cleared: Promise<unknown>;
}

/** One server and whatever it starts, in a process group of their own. */
export class ServerProcess {
  private life: Life;

  /** `ended` is not called for a restart. */
  constructor(
    private readonly host: Host,
    private readonly command: ServerCommand,
    private readonly log: string,
    private readonly ended: () => void,
  ) {
    this.life = this.spawn();
  }

  async stop(): Promise<void> {
    this.life.guarding.stdin!.destroy();
    await this.life.cleared;
  }

  /** Kills it with SIGKILL, and starts it again on the same data. */
  async restart(): Promise<void> {
    const { server, guarding } = this.life;
    const exited = once(server.removeAllListeners('exit'), 'exit');
    process.kill(-server.pid!, 'SIGKILL');
    await exited;
    if (guarding.stdin!.destroyed) return;
    guarding.kill('SIGKILL');
    this.life = this.spawn();
  }

  private spawn(): Life {
    const { command, args, cwd = '/', env, user, ...ending } = this.command;
    const output = openSync(this.log, 'a');
    // Detached: Ctrl-C goes to the harness alone, which still needs its servers to clean up.
    const server = spawn(command, args, {
      ...{ cwd, ...user },
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', output, output],
      detached: true,
    });
    closeSync(output);
    const guarding = guard(server, { ...ending, hold: this.host.hold?.() as Writable | undefined });
    const leave = (reason: unknown): void => {
      if (!guarding.stdin!.destroyed) appendFileSync(this.log, `The server ended: ${String(reason)}\n`);
      guarding.stdin!.destroy();
      this.ended();
    };
    server.on('error', leave).on('exit', (code, signal) => leave(signal ?? `exit code ${code}`));
    return { server, guarding, cleared: once(guarding, 'exit') };
  }
}
