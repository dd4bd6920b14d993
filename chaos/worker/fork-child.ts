import { fork, type ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { ChannelOptions } from 'birpc';
import { mountsFor } from '../sandbox/mounts.js';
import { guard } from '../servers/guard.js';
import { OWN_SDK_FLAGS } from './own-sdk.js';

const MOUNTS_ONLY = ['--unshare-user', '--die-with-parent', '--dev-bind', '/', '/'];

/** Starts a process that runs the suite's code, and is to get `env`. Returns it, with the channel for calls to it. */
export function forkChild(
  main: URL,
  logFile: string,
  env: NodeJS.ProcessEnv,
  flags: string[] = [],
): { child: ChildProcess; channel: ChannelOptions & { timeout: number } } {
  const output = openSync(logFile, 'a');
  const mounts = mountsFor(env);
  // Detached, so that Ctrl-C does not read as a crash.
  const child = fork(main, {
    stdio: ['ignore', output, output, 'ipc', 'pipe'],
    // Otherwise glibc keeps a heap for each of the SDK's threads.
    env: { MALLOC_ARENA_MAX: '2', ...process.env },
    serialization: 'advanced',
    execPath: mounts?.bubblewrap,
    execArgv: [
      ...(mounts ? [...MOUNTS_ONLY, ...mounts.args, process.execPath] : []),
      ...OWN_SDK_FLAGS,
      ...flags,
    ],
    detached: true,
  });
  closeSync(output);
  // A child that spins never hears that the harness has gone.
  const guarding = guard(child);
  child.on('exit', () => guarding.kill('SIGKILL'));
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

/** Sends the messages of one turn of the event loop as one, since a write costs more than most messages. */
export function batched(channel: ChannelOptions & { timeout: number }): ChannelOptions & { timeout: number } {
  const waiting: unknown[] = [];
  return {
    ...channel,
    post: (message) =>
      waiting.push(message) === 1 && setImmediate(() => void channel.post(waiting.splice(0))),
    on: (hear) =>
      channel.on((messages: unknown[]) => messages.forEach((message) => hear(message))) as unknown,
  };
}

export function howItEnded(code: number | null, signal: string | null): string {
  return `ended with ${signal ?? `exit code ${code}`}`;
}
