import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../core/errors.js';
import type { ExperimentResult } from '../core/experiment.js';
import type { Finding } from '../core/finding.js';
import { nearest } from '../core/nearest.js';
import { planSchema } from '../core/plan.js';
import type { Question } from '../core/question.js';
import { addTrial, type Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { formatVersion, readJson } from '../store/json-file.js';
import { RUNS, savedRuns, UNFINISHED } from '../store/runs.js';
import { upgradeReport } from '../store/upgrade-report.js';
import { conclude } from './conclude.js';
import { explainSaved } from './explain-findings.js';

export interface SavedRun {
  folder: string;
  report: Report;
}

// These become paths, and a downloaded run is not to reach outside its folder.
const inFolder = z
  .string()
  .regex(/^(journals|histories)\/[\da-f]+\.json$/)
  .optional();
const trialSchema = z.looseObject({
  id: z.string(),
  suite: z.string(),
  plan: planSchema,
  journal: inFolder,
  history: inFolder,
  namespace: z.string(),
});

const reportSchema = z.looseObject({
  formatVersion,
  suites: z.array(z.looseObject({ name: z.string(), source: z.string() })),
  trials: z.array(trialSchema),
  skipped: z.array(trialSchema),
  findings: z.array(
    z.looseObject({ id: z.string(), steps: z.array(z.string()), alsoBreaks: z.array(z.string()) }),
  ),
  questions: z.array(z.looseObject({ id: z.string(), about: z.array(z.string()) })).optional(),
  experiments: z.array(z.unknown()),
}) as unknown as z.ZodType<Report>;

/** A run that was killed is put together from the trials that had ended. */
export function readRun(folder: string): SavedRun {
  const file = join(folder, 'report.json');
  if (!existsSync(file))
    throw new UsageError(`There is no run in ${folder}. Give the folder that has its report.json.`);
  const report = upgradeReport(readJson(file, reportSchema));
  if (report.trials.length === 0 && existsSync(join(folder, UNFINISHED))) {
    // The last line is empty, or was cut short.
    for (const line of readFileSync(join(folder, UNFINISHED), 'utf8').split('\n').slice(0, -1)) {
      const ended = JSON.parse(line) as Trial | ExperimentResult;
      if ('measures' in ended) report.experiments.push(ended);
      else addTrial(report, trialSchema.parse(ended) as unknown as Trial);
    }
    conclude(report, { known: { accepted: [] }, folder, cleanOnly: false });
  }
  explainSaved(report, folder);
  return { folder, report };
}

/** The given run, or else those in the default place, the newest first. */
export function candidates(given?: string): string[] {
  const folders = given ? [given] : savedRuns().filter((folder) => existsSync(join(folder, 'report.json')));
  if (folders.length === 0) throw new UsageError(`There is no run in ${RUNS}. Name one with --run.`);
  return folders;
}

/**
 * A finding or question as the newest run with it has it. A replay sees only one of its causes, so after a replay the
 * runs back to the suite's latest search count too. The oldest comes first.
 */
export function findAcceptable(id: string, given?: string): (Finding | Question)[] {
  const seen: (Finding | Question)[] = [];
  let hint = '';
  for (const folder of candidates(given)) {
    const { findings, questions, replayed, suites } = readRun(folder).report;
    const all = [...findings, ...questions];
    seen.unshift(...all.filter((each) => each.id === id));
    if (!replayed && suites.some(({ name }) => name === seen[0]?.suite)) break;
    hint ||= nearest(
      id,
      all.map((each) => each.id),
    );
  }
  if (seen.length > 0) return seen;
  const what = id.includes('/question/') ? 'question' : 'finding';
  throw new UsageError(`There is no ${what} "${id}" in ${given ?? RUNS}.${hint}`);
}

/** The newest that came to a trial. */
export function latestRun(given?: string, fits: (report: Report) => boolean = () => true): SavedRun {
  for (const folder of candidates(given)) {
    const run = readRun(folder);
    if (run.report.trials.length > 0 && fits(run.report)) return run;
  }
  throw new UsageError(`No trial has ended in ${given ?? RUNS}.`);
}

export function sourceOf({ suites }: Report, suite: string): string {
  return suites.find(({ name }) => name === suite)?.source ?? suite;
}

/** A new run empties its folder. */
export function requireApart(runs: SavedRun[], output?: string): void {
  if (
    output !== undefined &&
    existsSync(output) &&
    runs.some(({ folder }) => realpathSync(folder) === realpathSync(output))
  )
    throw new UsageError(
      `--output would overwrite ${output}, which this command has to read. Name another folder.`,
    );
}
