import { spawn, type ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';

export interface GuardOptions {
  /** The group has 5 s to obey it, and is then killed. @default 'SIGKILL' */
  stopSignal?: NodeJS.Signals;
  /** Removed when the group has ended. */
  folder?: string;
  /** Stays open until then. */
  hold?: Writable;
}

// A shell, as a Node process for each would take 40 MB.
const SCRIPT = `read _
kill -s "$1" -- -"$0"
tries=0
while [ $((tries += 1)) -le 250 ] && kill -0 "$0"; do sleep 0.02; done
kill -s KILL -- -"$0"
[ -z "$2" ] || rm -rf -- "$2"`;

/**
 * Starts a process that ends a detached child's group once its own stdin is closed. The kernel closes that however the
 * harness ends, SIGKILL included, so nothing outlives a run. Killing the guard leaves the group alone.
 */
export function guard(
  { pid }: ChildProcess,
  { stopSignal = 'SIGKILL', folder = '', hold }: GuardOptions = {},
): ChildProcess {
  return spawn('/bin/sh', ['-c', SCRIPT, String(pid), stopSignal.slice('SIG'.length), folder], {
    stdio: ['pipe', 'ignore', 'ignore', hold ?? 'ignore'],
    detached: true,
  });
}
