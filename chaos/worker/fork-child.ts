import { fork, type ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { ChannelOptions } from 'birpc';

/** Starts a process that runs the suite's code. Returns it, with the channel for calls to it. */
export function forkChild(
  main: URL,
  logFile: string,
  execArgv: string[],
): { child: ChildProcess; channel: ChannelOptions & { timeout: number } } {
  const output = openSync(logFile, 'a');
  // Detached, so that Ctrl-C does not read as a crash. It ends itself when the harness goes.
  const child = fork(main, {
    stdio: ['ignore', output, output, 'ipc', 'pipe'],
    serialization: 'advanced',
    execArgv,
    detached: true,
  });
  closeSync(output);
  return {
    child,
    channel: {
      post: (message: object) => child.send(message, () => {}),
      on: (hear) => child.on('message', hear),
      timeout: -1,
    },
  };
}

/** The child's end of that channel. It has no orderly shutdown, which would wait for work that the harness holds. */
export function joinHarness(): ChannelOptions & { timeout: number } {
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  return {
    post: (message: object) => process.send!(message),
    on: (hear) => process.on('message', hear),
    timeout: -1,
  };
}

export function howItEnded(code: number | null, signal: string | null): string {
  return `ended with ${signal ?? `exit code ${code}`}`;
}
