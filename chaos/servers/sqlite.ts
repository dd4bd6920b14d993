// Whatever writes to a database that the project has open must take SQLite's real locks, which its own program does.
import { devNull } from 'node:os';
import { execa, execaSync } from 'execa';
import type { Host } from '../core/host.js';
import { condaForge } from './conda-forge.js';
import { findProgram, packageCommand, type Program } from './install.js';

const SQLITE: Program = {
  name: 'SQLite',
  version: '3.53.4',
  binary: 'sqlite3',
  sources: [condaForge('sqlite=3.53.4')],
  command: packageCommand({ brew: 'sqlite', apt: 'sqlite3', dnf: 'sqlite' }),
};

export interface SqliteProgram {
  /** Runs SQL, and the program's own commands, on a database. */
  run(this: void, file: string, script: string): Promise<void>;
  /** Undoes a transaction that was cut off. */
  rollBack(this: void, file: string): void;
}

export async function findSqlite(host: Pick<Host, 'say'>): Promise<SqliteProgram> {
  const program = await findProgram(SQLITE, host.say);
  const flags = ['-batch', '-bail', '-init', devNull];
  return {
    async run(file, input) {
      const { failed, stderr } = await execa(program, [...flags, file], { input, reject: false });
      if (failed) throw new Error(stderr);
    },
    rollBack: (file) => void execaSync(program, [...flags, file, 'pragma schema_version']),
  };
}
