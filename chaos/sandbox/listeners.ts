// What listens on this machine, as Linux's /proc shows it. Nothing is connected to. Elsewhere, nothing is found.
import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { globSync } from 'tinyglobby';
import { unique } from '../core/unique.js';

export interface Listener {
  port: number;
  inode: string;
}

const LISTENING = '0A';
const ACCEPTS = '00010000';

/** A process may end, or belong to another user. */
function readable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const rowsOf = (table: string): string[][] =>
  readable(() => readFileSync(`/proc/self/net/${table}`, 'utf8').trim().split('\n'))
    .slice(1)
    .map((line) => line.trim().split(/\s+/));

/** Those of TCP, in this process's network. */
export function listeners(): Listener[] {
  return [...rowsOf('tcp'), ...rowsOf('tcp6')]
    .filter((row) => row[3] === LISTENING)
    .map((row) => ({ port: parseInt(row[1]!.split(':')[1]!, 16), inode: row[9]! }));
}

export const portsOf = (all: Listener[]): number[] => unique(all.map(({ port }) => port));

/** A process and its descendants, each with the hundredths of a second for which it has run. */
export function familyOf(root: number): { pid: string; ticks: number }[] {
  const all = readable(() => readdirSync('/proc'))
    .filter(Number)
    .flatMap((pid) =>
      readable(() => {
        // The program's name comes first, and may hold anything.
        const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
        return [{ pid, parent: fields[1], ticks: Number(fields[11]) + Number(fields[12]) }];
      }),
    );
  const family = all.filter(({ pid }) => pid === String(root));
  for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
  return family;
}

/** Those that a process or any of its descendants holds. */
export function listenersUnder(root: number, among = listeners()): Listener[] {
  const held = new Set(
    familyOf(root).flatMap(({ pid }) =>
      readable(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
        readable(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]),
      ),
    ),
  );
  return among.filter(({ inode }) => held.has(`socket:[${inode}]`));
}

/** A socket in a new temporary folder may be gone before Bubblewrap has covered it, which would fail the start. */
const SETTLED_MS = 60_000;

const isSettled = (path: string): boolean =>
  !dirname(path).startsWith(`${realpathSync(tmpdir())}/`) || Date.now() - statSync(path).ctimeMs > SETTLED_MS;

/** The paths of the Unix sockets that listen. One that is mounted from outside a container shows only in its folder. */
export function socketPaths(): string[] {
  const bound = rowsOf('unix').flatMap((row) =>
    row[3] === ACCEPTS && row[7]?.startsWith('/') ? row.slice(7).join(' ') : [],
  );
  const mounted = globSync(['*', '*/*'], { cwd: '/run', absolute: true, dot: true, onlyFiles: false });
  return unique(
    [...bound, ...mounted].flatMap((path) =>
      readable(() => (statSync(path).isSocket() && isSettled(path) ? [realpathSync(path)] : [])),
    ),
  );
}
