import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/errors.js';

const LOCK = 'run.lock';

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Keeps other runs out of the folder until this process ends. A killed run's lock holds nobody up. */
export function lockFolder(folder: string): void {
  const lock = join(folder, LOCK);
  try {
    writeFileSync(lock, String(process.pid), { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    // It is empty for a moment, while its owner writes it.
    const owner = readFileSync(lock, 'utf8');
    if (owner === '' || (Number(owner) !== process.pid && isAlive(Number(owner))))
      throw new UsageError(
        `Another run (process ${owner}) is writing to it. Give each run its own --output. If that process is no run, delete ${lock}`,
      );
    writeFileSync(lock, String(process.pid));
  }
  process.on('exit', () => rmSync(lock, { force: true }));
}

/** Whether another run has begun in the folder since the run of this process was killed. */
export function isTakenFrom(folder: string, pid: number): boolean {
  const lock = join(folder, LOCK);
  return existsSync(lock) && readFileSync(lock, 'utf8') !== String(pid);
}
