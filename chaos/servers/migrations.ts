import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { UsageError } from '../core/errors.js';

const INSTALLED = ['node_modules', 'site-packages'];
/** In the files of goose, sql-migrate, dbmate and tern, what follows this line takes the migration back. */
const WAY_BACK = /^--\s*(?:\+goose down|\+migrate down|migrate:down|-- create above \/ drop below)/im;

export interface SqlFile {
  name: string;
  sql: string;
}

type Execute = (sql: string) => Promise<void>;

/** Each pattern's SQL files, in the order of their paths. `key` is the suite's. */
export function sqlFiles(key: string, patterns: string[], cwd: string): SqlFile[] {
  return patterns.flatMap((pattern) => {
    // An installed package's own schema is meant only if the pattern says so.
    const ignore = INSTALLED.filter((folder) => !pattern.includes(folder)).map((folder) => `**/${folder}/**`);
    const files = globSync(pattern, { cwd, ignore }).sort((a, b) =>
      a.localeCompare(b, 'en', { numeric: true }),
    );
    if (files.length === 0) throw new UsageError(`${key}: no file matches ${pattern} in ${cwd}`);
    return files.map((file) => ({
      name: `${key}: ${file}`,
      sql: new TextDecoder().decode(readFileSync(join(cwd, file))).split(WAY_BACK)[0]!,
    }));
  });
}

export async function runSqlFiles(execute: Execute, files: SqlFile[]): Promise<void> {
  for (const { name, sql } of files)
    await execute(sql).catch((cause: unknown) => {
      throw new UsageError(`${name} failed`, { cause });
    });
}

/** As Postgres, MySQL and SQLite say it. */
function lacksTable({ code, message }: Error & { code?: string }): boolean {
  return code === '42P01' || code === 'ER_NO_SUCH_TABLE' || message.includes('no such table');
}

/** Stops at the first file that names a table which is not there yet. Returns that file and the later ones. */
export async function runWhileTablesExist(execute: Execute, files: SqlFile[]): Promise<SqlFile[]> {
  for (const [index, file] of files.entries()) {
    try {
      await runSqlFiles(execute, [file]);
    } catch (error) {
      if (!lacksTable((error as Error).cause as Error)) throw error;
      return files.slice(index);
    }
  }
  return [];
}

export const runMigrations = async (execute: Execute, patterns: string[], cwd: string): Promise<void> =>
  runSqlFiles(execute, sqlFiles('migrations', patterns, cwd));
