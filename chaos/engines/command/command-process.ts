import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { FromAnchor } from '../../sandbox/anchor-main.js';
import { Sandbox, type SandboxNetwork } from '../../sandbox/sandbox.js';
import { guard } from '../../servers/guard.js';
import { howItEnded } from '../../worker/fork-child.js';

/** What a shell exits with for a program that it cannot find, or may not run. */
const CANNOT_RUN = [126, 127];

/** It is known only in a sandbox whose ports are published. */
export interface Listening {
  /** In the order in which they were opened. */
  ports: number[];
  /** One of them is the one in `PORT`. */
  takesPort?: boolean;
}

/** A shell command, and whatever that starts. */
export class CommandProcess {
  /** Resolves to how it ended. */
  readonly exited: Promise<string>;
  ended?: { how: string; missing: boolean };
  readonly listening: Listening = { ports: [] };
  private readonly child: ChildProcess;

  constructor(
    command: string,
    cwd: string,
    env: NodeJS.ProcessEnv,
    logFile: string,
    network?: SandboxNetwork,
  ) {
    const output = openSync(logFile, 'a');
    const sandbox = network && new Sandbox(command, { cwd, env, output }, network);
    // In a process group of its own, which Ctrl-C does not reach and one signal ends.
    this.child =
      sandbox?.child ??
      spawn('/bin/sh', ['-c', command], {
        cwd,
        env,
        stdio: ['ignore', output, output],
        detached: true,
      });
    closeSync(output);
    this.child.on('message', (message: FromAnchor) => {
      if (!('listens' in message)) return;
      this.listening.ports.push(message.listens);
      this.listening.takesPort ||= String(message.listens) === env.PORT;
    });
    const guarding = guard(this.child);
    this.exited = new Promise((resolve) => {
      const end = (how: string, missing: boolean): void => {
        this.kill();
        guarding.kill('SIGKILL');
        this.ended = { how, missing };
        resolve(how);
      };
      this.child.on('error', ({ message }) => end(`failed with ${message}`, true));
      this.child.on('exit', () => this.kill());
      // By now, a sandbox's last message has come.
      this.child.on('close', (own, by) => {
        const { code, signal } = sandbox?.ending ?? { code: own, signal: by };
        end(howItEnded(code, signal), CANNOT_RUN.includes(code ?? 0));
      });
    });
  }

  kill(): void {
    try {
      if (this.child.pid && !this.ended) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // The whole group has already gone.
    }
  }
}
