// Finds a saved trial by any id that a user may have in hand.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { UsageError } from '../core/errors.js';
import { nearest } from '../core/nearest.js';
import { TRIAL_IDS } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { searchAttributesOf } from '../servers/search-attributes.js';
import { ownFiles } from '../store/run-folder.js';
import { RUNS } from '../store/runs.js';
import { copyDatabase, sagaOfWorkflow } from '../store/temporal-database.js';
import { coveredPlan } from './covered-plan.js';
import { candidates, readRun, type SavedRun } from './saved-run.js';

export interface FoundSaga extends SavedRun {
  found: Trial;
  /** The workflow that was asked for, if it is not the trial's own: a child, a reconciler, or another try. */
  relative?: string;
}

const trialsOf = ({ report }: SavedRun): Trial[] => [...report.trials, ...report.skipped];
const groupsOf = ({ report }: SavedRun): { id: string; trial: string }[] => [
  ...report.findings,
  ...report.questions,
];

function inReport(run: SavedRun, id: string): FoundSaga | undefined {
  const trial = groupsOf(run).find((each) => each.id === id)?.trial ?? id;
  const found =
    trialsOf(run).find((each) => each.id === trial || each.workflowId === id) ??
    coveredPlan(run.folder, run.report, id);
  return found && { ...run, found };
}

/** Temporal UI also lists workflows that the report does not. */
function inDatabase(run: SavedRun, id: string): FoundSaga | undefined {
  for (const file of ownFiles(run.folder, 'temporal').filter((each) => each.endsWith('.db'))) {
    const scratch = mkdtempSync(join(tmpdir(), 'saga-chaos-database-'));
    try {
      const saga = sagaOfWorkflow(copyDatabase(file, scratch), id);
      if (!saga) continue;
      const trials = trialsOf(run).filter(({ namespace }) => namespace === basename(file, '.db'));
      // A workflow that something else started for a trial has the trial's identity in its id.
      const found =
        trials.find(({ workflowId }) => saga.workflowId.includes(workflowId)) ??
        trials.find((trial) =>
          saga.attributes.includes(searchAttributesOf(trial.suite, trial.id).ChaosTrial[0]),
        );
      if (found) return { ...run, found, relative: id };
    } catch {
      // A database that cannot be read has no answer, and another run's may.
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
}

/** The trial with that id, the smallest trial of that finding or question, or the trial that ran that workflow. */
export function findSaga(id: string, folder?: string): FoundSaga {
  const runs: SavedRun[] = [];
  for (const each of candidates(folder)) {
    runs.push(readRun(each));
    const saga = inReport(runs.at(-1)!, id);
    if (saga) return saga;
  }
  const ofSuite = runs.some(({ report }) => report.suites.some(({ name }) => id.startsWith(`${name}/`)));
  for (const run of ofSuite && !id.match(TRIAL_IDS) ? [] : runs) {
    const saga = inDatabase(run, id);
    if (saga) return saga;
  }

  const names = runs.flatMap((run) => [...groupsOf(run), ...trialsOf(run)].map((each) => each.id));
  throw new UsageError(
    `There is no trial, finding or workflow "${id}" in ${folder ?? RUNS}.` +
      (id.includes('/')
        ? nearest(id, [...new Set(names)])
        : " If it is from another run, name that run's folder with --run."),
  );
}
