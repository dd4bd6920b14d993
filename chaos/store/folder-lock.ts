import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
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
  const [lock, own] = [join(folder, LOCK), join(folder, `${LOCK}.${process.pid}`)];
  // A link appears with its content, so nobody reads a lock that has no owner yet.
  writeFileSync(own, String(process.pid));
  try {
    linkSync(own, lock);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const owner = Number(readFileSync(lock, 'utf8'));
    if (owner !== process.pid && isAlive(owner))
      throw new UsageError(
        `Another run (process ${owner}) is writing to it. Give each run its own --output. If that process is no run, delete ${lock}`,
      );
    renameSync(own, lock);
  } finally {
    rmSync(own, { force: true });
  }
  process.on('exit', () => rmSync(lock, { force: true }));
}
