// Runs one server for as long as its own stdin stays open. The kernel closes that pipe however the harness
// ends, SIGKILL included, so no server outlives a run. Anything written to it has the server killed and started again.
import { spawn, type ChildProcess } from 'node:child_process';
import { rmSync } from 'node:fs';

export interface ServerCommand {
  command: string;
  args: string[];
  cwd?: string;
  /** All of it but PATH: the user's TEMPORAL_* and PG* settings are for their own servers. */
  env?: NodeJS.ProcessEnv;
  user?: { uid: number; gid: number };
  stopSignal: NodeJS.Signals;
  /** Removed when the server has ended. */
  folder?: string;
}

const { command, args, cwd = '/', user, stopSignal, folder } = JSON.parse(process.argv[2]!) as ServerCommand;
let restarting = false;
let server = start();

/** In a process group of its own, so that whatever a shell command starts ends with it. */
function start(): ChildProcess {
  restarting = false;
  return spawn(command, args, { stdio: ['ignore', 1, 2], cwd, detached: true, ...user })
    .on('error', leave)
    .on('exit', (code, by) => (restarting ? (server = start()) : leave(by ?? `exit code ${code}`)));
}

function signal(name: NodeJS.Signals): void {
  try {
    if (server.pid) process.kill(-server.pid, name);
  } catch {
    // The whole group has already gone.
  }
}

function leave(reason: unknown): void {
  signal('SIGKILL');
  console.error(`The server ended: ${String(reason)}`);
  if (folder) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.exit();
}

function restart(): void {
  restarting = true;
  signal('SIGKILL');
}

function stop(): void {
  restarting = false;
  signal(stopSignal);
  setTimeout(signal, 5000, 'SIGKILL');
}

process.stdin.on('close', stop).on('data', restart);
process.on('SIGTERM', stop);
