// Runs one server for as long as its own stdin stays open. The kernel closes that pipe however the harness
// ends, SIGKILL included, so no server outlives a run.
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';

export interface Ward {
  command: string;
  args: string[];
  env?: Record<string, string>;
  user?: { uid: number; gid: number };
  stopSignal: NodeJS.Signals;
  /** Removed when the server has ended. */
  folder?: string;
}

const ward = JSON.parse(process.argv[2]!) as Ward;
// The user's TEMPORAL_* and PG* settings are for their own servers.
const env = { PATH: process.env.PATH, ...ward.env };
const server = spawn(ward.command, ward.args, { stdio: ['ignore', 1, 2], cwd: '/', env, ...ward.user });

function leave(reason: unknown): void {
  console.error(`The server ended: ${String(reason)}`);
  if (ward.folder) rmSync(ward.folder, { recursive: true, force: true, maxRetries: 5 });
  process.exit();
}

function stop(): void {
  server.kill(ward.stopSignal);
  setTimeout(() => server.kill('SIGKILL'), 5000);
}

server.on('error', leave).on('exit', (code, signal) => leave(signal ?? `exit code ${code}`));
process.stdin.on('close', stop).resume();
process.on('SIGTERM', stop);
