import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { UsageError } from '../core/errors.js';

const INSTALLED = ['node_modules', 'site-packages'];
/** In the files of goose, sql-migrate, dbmate and tern, what follows this line takes the migration back. */
const WAY_BACK = /^--\s*(?:\+goose down|\+migrate down|migrate:down|-- create above \/ drop below)/im;

/** Runs each pattern's SQL files, in the order of their paths. `key` is the suite's. */
export async function runMigrations(
  execute: (sql: string) => Promise<void>,
  patterns: string[],
  cwd: string,
  key = 'migrations',
): Promise<void> {
  for (const pattern of patterns) {
    // An installed package's own schema is meant only if the pattern says so.
    const ignore = INSTALLED.filter((folder) => !pattern.includes(folder)).map((folder) => `**/${folder}/**`);
    const files = globSync(pattern, { cwd, ignore }).sort((a, b) =>
      a.localeCompare(b, 'en', { numeric: true }),
    );
    if (files.length === 0) throw new UsageError(`${key}: no file matches ${pattern} in ${cwd}`);
    for (const file of files) {
      const [forward] = new TextDecoder().decode(readFileSync(join(cwd, file))).split(WAY_BACK);
      await execute(forward!).catch((cause: unknown) => {
        throw new UsageError(`${key}: ${file} failed`, { cause });
      });
    }
  }
}
