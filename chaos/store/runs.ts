// The default place for runs, and how long they stay there.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

export const RUNS = join('.saga-chaos', 'runs');
export const UNFINISHED = 'trials.jsonl';

const KEPT = 10;
const NAME = /^\d{4}-[\d-]+T[\d-]+Z-[\da-f]{4}(-replay)?$/;
/** A run that has had no trial end for this long is no longer under way. */
const STALE_MS = 3_600_000;

/** Their folders, the newest first. */
export function savedRuns(): string[] {
  const names = existsSync(RUNS) ? readdirSync(RUNS) : [];
  return names
    .sort()
    .reverse()
    .map((name) => join(RUNS, name));
}

export function newRun(replay: boolean): string {
  mkdirSync(RUNS, { recursive: true });
  writeFileSync(join(RUNS, '.gitignore'), '*\n');
  const stamp = new Date().toISOString().replace(/[:.]/g, '-');
  return join(RUNS, `${stamp}-${randomBytes(2).toString('hex')}${replay ? '-replay' : ''}`);
}

/** Replays count apart, or they would push out the run that they repeat. */
export function pruneRuns(replays: boolean): void {
  const alike = savedRuns().filter(
    (folder) => NAME.test(basename(folder)) && folder.endsWith('-replay') === replays,
  );
  for (const folder of alike.slice(KEPT)) {
    const { mtimeMs = 0 } = statSync(join(folder, UNFINISHED), { throwIfNoEntry: false }) ?? {};
    if (Date.now() - mtimeMs > STALE_MS) rmSync(folder, { recursive: true, force: true });
  }
}
