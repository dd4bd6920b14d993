import { createHash, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { UsageError } from '../errors.js';
import type { Journal } from '../journal.js';
import type { Report } from '../reports/report.js';
import type { Execution } from '../trial/run-once.js';
import type { Trial } from '../trial/run-trial.js';

// The one path to it that every supported SDK has; `import` would need an extension for some of them.
const { historyToJSON } = createRequire(import.meta.url)(
  '@temporalio/common/lib/proto-utils',
) as typeof import('@temporalio/common/proto-utils');

export const RUNS = join('.saga-chaos', 'runs');

/** An id can be longer than a file name may be. */
function fileName(trial: string): string {
  return `${createHash('sha256').update(trial).digest('hex').slice(0, 16)}.json`;
}

export function readJournal(folder: string, trial: Trial): Journal {
  return JSON.parse(readFileSync(join(folder, trial.journal!), 'utf8')) as Journal;
}

/** Where a run keeps its report, journals, histories and logs. */
export class RunFolder {
  readonly path: string;
  readonly logs: string;

  constructor(output?: string) {
    const stamp = new Date().toISOString().replace(/[:.]/g, '-');
    this.path = output ?? join(RUNS, `${stamp}-${randomBytes(2).toString('hex')}`);
    this.logs = join(this.path, 'logs');
    try {
      for (const folder of ['logs', 'journals', 'histories'])
        mkdirSync(join(this.path, folder), { recursive: true });
      if (output === undefined) writeFileSync(join(RUNS, '.gitignore'), '*\n');
      // If this run is killed, an earlier run's pass must not be taken for its result.
      rmSync(join(this.path, 'report.json'), { force: true });
    } catch (cause) {
      throw new UsageError(`Could not write to ${this.path}`, { cause });
    }
  }

  log(line: string): void {
    appendFileSync(join(this.logs, 'harness.log'), `${line}\n`);
  }

  /** Saves the journal, and the history of a trial that did not pass. Notes their paths in the trial. */
  save(trial: Trial, { journal, history }: Execution): void {
    trial.journal = `journals/${fileName(trial.id)}`;
    writeFileSync(join(this.path, trial.journal), JSON.stringify(journal));
    if (trial.verdict === 'passed') return;
    trial.history = `histories/${fileName(trial.id)}`;
    writeFileSync(join(this.path, trial.history), historyToJSON(history));
  }

  writeReport(report: Report): void {
    const file = join(this.path, 'report.json');
    writeFileSync(`${file}.part`, `${JSON.stringify(report, null, 2)}\n`);
    renameSync(`${file}.part`, file);
  }
}
