import { createHash } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/errors.js';
import type { ExperimentResult } from '../core/experiment.js';
import type { History } from '../core/history.js';
import type { Journal } from '../core/journal.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { brokeNothing } from '../core/verdict.js';
import { lockFolder } from './folder-lock.js';
import { historyToJSON } from './history-json.js';
import { replaceFile } from './json-file.js';
import { newRun, UNFINISHED } from './runs.js';
import { Secrets } from './secrets.js';

/** The files that are ours in each folder. `--output` may name a place that holds others. */
const OWN_FILES = {
  '.': /^(report\.(json|html)|junit\.xml|trials\.jsonl)$/,
  journals: /^[\da-f]{16}\.json$/,
  histories: /^[\da-f]{16}\.json$/,
  temporal: /^saga-chaos-[\da-f]{8}\.db(-wal|-shm)?$/,
  logs: /^(\d+-)*(harness|temporal|toxiproxy|postgres|mysql|redis|rabbitmq|epmd|kafka|kinesis|consumer|(relay|webserver)-\d+|worker-saga-chaos-.*)\.log$/,
};

export interface TrialFiles {
  journal: Journal;
  /** In Temporal's JSON. */
  history?: object;
}

/** An id can be longer than a file name may be. */
function fileName(trial: string): string {
  return `${createHash('sha256').update(trial).digest('hex').slice(0, 16)}.json`;
}

export function readJournal(folder: string, trial: Trial): Journal {
  return JSON.parse(readFileSync(join(folder, trial.journal!), 'utf8')) as Journal;
}

export function ownFiles(folder: string, part: keyof typeof OWN_FILES): string[] {
  const names = existsSync(join(folder, part)) ? readdirSync(join(folder, part)) : [];
  return names.flatMap((name) => (OWN_FILES[part].test(name) ? join(folder, part, name) : []));
}

/** Where a run keeps its report, journals, histories, logs and Temporal's database. */
export class RunFolder {
  readonly path: string;
  readonly logs: string;
  readonly secrets = new Secrets();

  constructor(output?: string, replay = false) {
    try {
      this.path = output ?? newRun(replay);
      this.logs = join(this.path, 'logs');
      mkdirSync(this.path, { recursive: true });
      lockFolder(this.path);
      for (const part of Object.keys(OWN_FILES) as (keyof typeof OWN_FILES)[]) {
        mkdirSync(join(this.path, part), { recursive: true });
        // Nothing of an earlier run may be taken for this one's.
        for (const file of ownFiles(this.path, part)) rmSync(file);
      }
    } catch (cause) {
      throw new UsageError(`Could not write to ${output ?? 'the folder for runs'}`, { cause });
    }
  }

  /** Leaves what a reader needs to open the run, should it be killed. */
  begin(report: Report): void {
    writeFileSync(join(this.path, UNFINISHED), '');
    replaceFile(
      join(this.path, 'report.json'),
      JSON.stringify({
        ...this.secrets.masked(report),
        stoppedBy: 'the end of its process',
        error: 'The run was killed, or has yet to end.',
      }),
    );
  }

  /** What is kept of an execution: its journal, and its history if that is `wanted`. */
  keep(
    trial: Trial,
    { journal, history }: { journal: Journal; history?: History },
    wanted = !brokeNothing(trial) || trial.plan.faults.length === 0,
  ): TrialFiles {
    const { secrets } = this;
    secrets.readEnvironment();
    return {
      history:
        wanted && history
          ? secrets.maskedHistory(JSON.parse(historyToJSON(history)) as object, false)
          : undefined,
      journal: secrets.masked(journal),
    };
  }

  /** Notes the files' paths in the trial. The history waits in `raw` for the secrets that later trials show. */
  save(trial: Trial, { journal, history }: TrialFiles, raw: string): void {
    trial.journal = `journals/${fileName(trial.id)}`;
    writeFileSync(join(this.path, trial.journal), JSON.stringify(journal));
    if (history) {
      trial.history = `histories/${fileName(trial.id)}`;
      replaceFile(join(raw, trial.history), JSON.stringify(history));
    }
    this.note(trial);
  }

  /** Keeps a result until the report has it. */
  note(ended: Trial | ExperimentResult): void {
    appendFileSync(join(this.path, UNFINISHED), `${JSON.stringify(this.secrets.masked(ended))}\n`);
  }

  writeReport(
    given: Report,
    page: (report: Report, journalOf: (trial: Trial) => Journal, folder: string) => string,
  ): void {
    const report = this.secrets.masked(given);
    replaceFile(join(this.path, 'report.json'), `${JSON.stringify(report, null, 2)}\n`);
    rmSync(join(this.path, UNFINISHED), { force: true });
    replaceFile(
      join(this.path, 'report.html'),
      page(report, (trial) => readJournal(this.path, trial), this.secrets.mask(this.path)),
    );
  }
}

export interface EndedTrial extends TrialFiles {
  trial: Trial;
}
