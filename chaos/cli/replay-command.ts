import { existsSync } from 'node:fs';
import { normalize } from 'node:path';
import { UsageError } from '../core/errors.js';
import { hasDeploy } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { findSaga } from '../run/find-saga.js';
import { latestRun, requireApart, sourceOf, type SavedRun } from '../run/saved-run.js';
import { examplesOfOpenQuestions } from '../search/questions.js';
import type { ReplayOptions } from './replay-options.js';

const MOST_AT_ONCE = 8;

const runner = (): Promise<typeof import('./run-command.js')> => import('./run-command.js');

/** What a saga met in an experiment includes the load, so only the whole experiment can say that it is fixed. */
async function repeatExperiments(
  { report }: SavedRun,
  chosen: Pick<Trial, 'suite' | 'experiment'>[],
  options: ReplayOptions,
): Promise<number> {
  const { suite } = chosen[0]!;
  if (chosen.some((each) => each.suite !== suite || each.experiment === undefined))
    throw new UsageError(
      'An experiment is run again as a whole, so it cannot be replayed with other suites or trials. Name one suite, or one trial.',
    );
  const experiments = chosen.map(({ experiment }) => experiment!);
  const source = options.suite ?? sourceOf(report, suite);
  return (await runner()).runCommand([source], {
    ...options,
    experiments,
    seed: report.seed,
    concurrency: 1,
    realWaits: true,
  });
}

async function replayTrials(saved: (SavedRun & { found: Trial })[], options: ReplayOptions): Promise<number> {
  const replay = saved.map(({ found }) => found);
  if (replay.some(({ experiment }) => experiment !== undefined))
    return repeatExperiments(saved[0]!, replay, options);
  const sources = saved.map(({ report, found }) => options.suite ?? sourceOf(report, found.suite));
  const realWaits = options.realWaits ?? saved.some(({ report }) => report.realWaits);
  const deployFrom =
    options.deployFrom ?? saved.find(({ found }) => hasDeploy(found.plan))?.report.deployFrom;
  const concurrency = Math.min(replay.length, MOST_AT_ONCE);
  return (await runner()).runCommand(sources, {
    ...options,
    seed: 1,
    concurrency,
    realWaits,
    deployFrom,
    replay,
  });
}

/** `suites` narrows them, by name or by file. */
function replayLastFailed(suites: string[], options: ReplayOptions): Promise<number> {
  // A replay knows only of the trials that it was asked for.
  const run = latestRun(options.run, ({ replayed }) => options.run !== undefined || !replayed);
  const { report, folder } = run;
  requireApart([run], options.output);
  const failed = ({ suite, verdict }: Pick<Trial, 'suite' | 'verdict'>): boolean =>
    verdict !== 'passed' &&
    (suites.length === 0 ||
      suites.some((given) => given === suite || normalize(given) === sourceOf(report, suite)));
  // One question may leave hundreds of trials unproven, and a few of them ask it all.
  const examples = examplesOfOpenQuestions(report);
  const trials = report.trials.filter(
    (trial) => failed(trial) && (trial.verdict !== 'unproven' || examples.has(trial)),
  );
  const experiments = report.experiments
    .filter(failed)
    .map(({ id, suite }) => ({ suite, experiment: id.slice(suite.length + 1) }));
  if (experiments.length > 0) return repeatExperiments(run, [...experiments, ...trials], options);
  // Exit code 0 would be a pass with no trial in it.
  if (trials.length === 0)
    throw new UsageError(`Nothing failed in ${folder}, so there is nothing to run again.`);
  return replayTrials(
    trials.map((found) => ({ ...run, found })),
    options,
  );
}

export async function replayCommand(given: string[], options: ReplayOptions): Promise<number> {
  const files = given.filter((each) => /\.json$/i.test(each) || existsSync(each));
  if (options.reproduce && (options.lastFailed || given.length === 0 || files.length < given.length))
    throw new UsageError('--reproduce needs a history file, as Temporal UI or the Temporal CLI exports it.');
  if (options.input !== undefined && !options.reproduce)
    throw new UsageError('--input chooses the input for --reproduce, and does nothing without it.');
  if (options.reproduce) return (await import('./reproduce-command.js')).reproduceCommand(files, options);

  if (options.lastFailed) return replayLastFailed(given, options);
  if (given.length === 0)
    throw new UsageError(
      'Name a trial or history files to replay, or add --last-failed for all that failed in the newest run.',
    );
  if (files.length === given.length)
    return (await import('../run/replay-files.js')).replayFiles(files, options);
  if (files.length > 0)
    throw new UsageError(`Name either trials or history files, not both. ${files[0]} is a file.`);
  if (options.inspect)
    throw new UsageError(
      "--inspect needs a history file. The run's report.json names the history of each trial that failed.",
    );
  const saved = given.map((id) => findSaga(id, options.run));
  requireApart(saved, options.output);
  // Two ids may stand for one trial.
  return replayTrials([...new Map(saved.map((each) => [each.found.id, each])).values()], options);
}
