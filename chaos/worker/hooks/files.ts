// Notes the files that an attempt changes, and the processes that it starts. Neither shows on the wire.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { currentAttempt } from '../attempt.js';
import type { LocalWork } from '../local-work.js';

/** For each function that changes files, which of its arguments are their paths. */
const CHANGERS = {
  writeFile: [0],
  appendFile: [0],
  createWriteStream: [0],
  truncate: [0],
  unlink: [0],
  rm: [0],
  rename: [0, 1],
  copyFile: [1],
  cp: [1],
  link: [1],
  symlink: [1],
};

function before(owner: object, name: string, note: (work: LocalWork, args: unknown[]) => void): void {
  const original = Reflect.get(owner, name) as ((...args: unknown[]) => unknown) | undefined;
  if (!original) return;
  const apply: ProxyHandler<typeof original>['apply'] = (target, self, args: unknown[]) => {
    const work = currentAttempt.getStore()?.local;
    if (work) note(work, args);
    return Reflect.apply(target, self, args);
  };
  Reflect.set(owner, name, new Proxy(original, { apply }));
}

function opensToWrite(flags: unknown): boolean {
  const { O_WRONLY, O_RDWR } = fs.constants;
  return typeof flags === 'number'
    ? (flags & (O_WRONLY | O_RDWR)) !== 0
    : typeof flags === 'string' && /[wa+]/.test(flags);
}

/** A file that was opened before the attempt, as a logger's is, is not watched. */
export function hookFiles(): void {
  function inEachForm(name: string, note: Parameters<typeof before>[2]): void {
    before(fs, name, note);
    before(fs, `${name}Sync`, note);
    before(fs.promises, name, note);
  }
  for (const [name, paths] of Object.entries(CHANGERS))
    inEachForm(name, (work, args) => paths.forEach((index) => work.touch(args[index])));
  inEachForm('open', (work, [path, flags]) => opensToWrite(flags) && work.touch(path));

  const started = (work: LocalWork): unknown => (work.startedProcess = true);
  before(childProcess.ChildProcess.prototype, 'spawn', started);
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) before(childProcess, name, started);
  syncBuiltinESMExports();
}
