import type { Commands } from '../core/commands.js';
import { explain, Interruption, UsageError } from '../core/errors.js';
import { trialId } from '../core/plan.js';
import type { Report } from '../core/report.js';
import { brokeNothing } from '../core/verdict.js';
import { findingsIn } from '../search/findings.js';
import type { Known } from '../store/known-file.js';
import { acceptance } from './accept.js';
import { completeCoverage } from './coverage.js';
import type { RunOptions } from './options.js';

export interface Conclusion {
  known: Pick<Known, 'accepted'>;
  commands: Commands;
  /** What ended the run early. */
  error?: unknown;
  /** Whether a run with no fault in it is what the user asked for. */
  cleanOnly: boolean;
}

export const nothingTried = (suite: string): string =>
  `No fault was tried on ${suite}, so nothing was shown.`;

export function exitCode(report: Report, error?: unknown): number {
  if (error instanceof Interruption) return 130;
  const { findings, experiments, trials } = report;
  if (findings.some(({ accepted }) => !accepted) || experiments.some(({ verdict }) => verdict === 'violated'))
    return 1;
  if (error instanceof UsageError) return 2;
  return report.error !== undefined ||
    [...trials, ...experiments].some(({ verdict }) => verdict === 'inconclusive' || verdict === 'unproven')
    ? 3
    : 0;
}

/** Completes a report from its trials, however the run ended. */
export function conclude(report: Report, { known, commands, error, cleanOnly }: Conclusion): void {
  if (error !== undefined) report.error = explain(error);

  for (const suite of report.suites) {
    const trials = report.trials.filter((trial) => trial.suite === suite.name);
    completeCoverage(suite, trials);
    if (!cleanOnly && trials.every((trial) => brokeNothing(trial) && trial.faults.length === 0)) {
      report.error ??=
        nothingTried(suite.name) + (report.stoppedBy === '--max-time' ? ' Raise --max-time.' : '');
    }

    // A run that ended before shrinking still owes its violations.
    if (report.findings.some((finding) => finding.suite === suite.name)) continue;
    report.findings.push(...findingsIn(trials, commands));
  }

  for (const finding of report.findings) {
    Object.assign(finding, acceptance(known, finding));
    if (!known.accepted.some((each) => each.finding === finding.id && !each.causedBy)) continue;
    const note = `${finding.id} is accepted whatever causes it. Accept it again to hear of new causes.`;
    report.suites.find(({ name }) => name === finding.suite)?.notes.push(note);
  }
  // Shrinking can trace a violation to an accepted finding after the search has stopped for it.
  if (report.stoppedBy === '--bail' && report.findings.every(({ accepted }) => accepted))
    report.error ??=
      '--bail stopped the search at what turned out to be an accepted finding. Run it without.';
  // An accepted finding in a clean trial still keeps the search from starting.
  const broken = report.trials.find(
    ({ plan, verdict }) => plan.faults.length === 0 && !plan.recorded && verdict === 'violated',
  );
  if (broken && !cleanOnly)
    report.error ??= `${broken.id} breaks an invariant with no fault at all, so no fault was tried.`;
  const undecided = report.replayed?.find(({ result }) => result === 'undecided');
  if (undecided) report.error ??= `The replay of ${undecided.trial} came to no verdict.`;
  report.exitCode = exitCode(report, error);
}

/** Whether each replayed trial's finding is still there. */
export function compareWithSaved(
  { trials }: Report,
  saved: NonNullable<RunOptions['replay']>,
): Report['replayed'] {
  return saved.map(({ id, suite, plan, verdict: was }) => {
    const now = trials.find((trial) => trial.id === trialId(suite, plan))?.verdict;
    if (now === 'violated') return { trial: id, result: was === now ? 'still there' : 'now fails' };
    return { trial: id, result: now !== 'passed' ? 'undecided' : was === 'violated' ? 'fixed' : 'passes' };
  });
}
