import { writeSync } from 'node:fs';
import { Interruption, UsageError } from '../core/errors.js';
import { errorText } from '../reports/error-text.js';
import { Progress } from '../reports/progress.js';
import { runReporters } from '../reports/reporters.js';
import { chooseExperiments } from '../run/experiment/run-experiment.js';
import { loadSuite } from '../run/load-suite.js';
import type { RunOptions } from '../run/options.js';
import { RunState } from '../run/run-state.js';
import { runSuites } from '../run/run.js';
import { suiteFiles, type LoadedSuite } from '../suite/read-suite.js';
import { startWatchdog } from '../suite/watchdog.js';

/** Runs suites, prints the result, and returns the exit code. */
export async function runCommand(sources: string[], options: RunOptions): Promise<number> {
  // Whatever the suite's own code prints must not end up inside a report.
  const print = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);

  if ((options.share ?? options.join) !== undefined && !options.temporal)
    throw new UsageError(
      'Machines share a run through a Temporal server that they all reach. Name it with --temporal.',
    );

  const suites: LoadedSuite[] = [];
  for (const source of new Set(sources.length > 0 ? sources : suiteFiles())) {
    const suite = await loadSuite(source, options.experiments !== undefined);
    options.experiments &&= chooseExperiments(suite, options.experiments);
    const twin = suites.find(({ name }) => name === suite.name);
    if (twin)
      throw new UsageError(`${twin.source} and ${source} are both named "${suite.name}". Rename one file.`);
    suites.push(suite);
  }

  const stray = options.replay?.find((trial) => !suites.some(({ name }) => name === trial.suite));
  if (stray)
    throw new UsageError(
      `${stray.id} is of a suite named "${stray.suite}", not "${suites[0]!.name}". A suite is named after its file, so name that file, or give it its old name.`,
    );

  const progress = new Progress();
  const run = new RunState(suites, options, progress);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => run.fail(new Interruption(`Interrupted by ${signal}`)));
  }
  // The suite's services run in this process, and their crash is no verdict on the saga.
  process.on('uncaughtException', run.fail);

  const exit = process.exit.bind(process);
  process.exit = (code) => {
    const error = new Error(`The suite called process.exit(${code ?? ''})`);
    run.fail(error);
    throw error;
  };

  startWatchdog((error) => {
    // Saving a large run keeps the process busy too.
    if (run.ended) return;
    const { exitCode } = run.abandon(error);
    writeSync(
      2,
      `saga-chaos: ${progress.mask(error.message)}. The trials so far are in ${run.folder.path}\n`,
    );
    // `exit` would wait for the watchdog's inspector to leave.
    (process as unknown as { reallyExit(code: number): never }).reallyExit(exitCode);
  });

  const report = await run.complete(runSuites(run, suites));
  process.exit = exit;
  progress.clear();
  const listing = options.list && report.exitCode === 0;
  const text = listing
    ? run.listed.map((id) => `${id}\n`).join('')
    : runReporters(options.reporter, report, run.folder.path, options);
  // A worker's own trials are only its clean ones, which are no verdict on the run.
  if (!options.join || report.findings.length > 0) await new Promise((written) => print(text, written));
  if (listing)
    progress.say(`${run.listed.length} plans with one fault. Deeper plans are found by running these.`);
  if (report.error) progress.say(errorText(`saga-chaos: ${report.error}`, run.folder.path));
  return report.exitCode;
}
