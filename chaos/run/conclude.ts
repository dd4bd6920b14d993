import { commandsFor } from '../core/commands.js';
import { explain, Interruption, UsageError } from '../core/errors.js';
import { trialId } from '../core/plan.js';
import type { Report } from '../core/report.js';
import { brokeNothing } from '../core/verdict.js';
import { findingsIn } from '../search/findings.js';
import { questionsIn } from '../search/questions.js';
import type { Accepted } from '../store/known-file.js';
import { acceptance, doubtsAreAccepted, questionAcceptance } from './accept.js';
import { completeCoverage } from './coverage.js';
import { tooLittle } from './extent.js';
import type { RunOptions } from './options.js';

export interface Conclusion {
  known: Accepted;
  /** The run's, or absent for the default place. */
  folder?: string;
  /** What ended the run early. */
  error?: unknown;
  /** Whether a run with no fault in it is what the user asked for. */
  cleanOnly: boolean;
}

export const nothingTried = (suite: string): string =>
  `No fault was tried on ${suite}, so nothing was shown.`;

export function exitCode(report: Report, error?: unknown): number {
  if (error instanceof Interruption) return 130;
  const { findings, questions, experiments, trials } = report;
  if (findings.some(({ accepted }) => !accepted) || experiments.some(({ verdict }) => verdict === 'violated'))
    return 1;
  if (error instanceof UsageError) return 2;
  return report.error !== undefined ||
    questions.some(({ accepted }) => !accepted) ||
    trials.some(({ verdict, doubts }) => verdict === 'unproven' && !doubts?.length) ||
    [...trials, ...experiments].some(({ verdict }) => verdict === 'inconclusive')
    ? 3
    : 0;
}

/** Completes a report from its trials, however the run ended. */
export function conclude(report: Report, { known, folder, error, cleanOnly }: Conclusion): void {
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
    report.findings.push(...findingsIn(trials, commandsFor(folder)));
  }

  for (const finding of report.findings) {
    Object.assign(finding, acceptance(known, finding));
    if (!known.accepted.some((each) => each.finding === finding.id && !each.causedBy)) continue;
    const note = `${finding.id} is accepted whatever causes it. Accept it again to hear of new causes.`;
    report.suites.find(({ name }) => name === finding.suite)?.notes.push(note);
  }
  report.questions = questionsIn(report, folder).map((question) => ({
    ...question,
    ...questionAcceptance(known, question),
  }));
  // Shrinking can trace a violation to an accepted finding after the search has stopped for it.
  if (report.stoppedBy === '--bail' && report.findings.every(({ accepted }) => accepted))
    report.error ??=
      '--bail stopped the search at what turned out to be an accepted finding. Run it without.';
  // A finding fails the run however little was tried.
  if (!cleanOnly && report.findings.every(({ accepted }) => accepted)) report.error ??= tooLittle(report);
  // An accepted finding in a clean trial still keeps the search from starting.
  const broken = report.trials.find(
    ({ plan, verdict }) => plan.faults.length === 0 && !plan.recorded && verdict === 'violated',
  );
  if (broken && !cleanOnly)
    report.error ??= `${broken.id} breaks an invariant with no fault at all, so no fault was tried.`;
  // An unproven trial's question says why.
  const undecided = report.replayed?.find(
    ({ trial, result }) =>
      result === 'undecided' &&
      !report.trials.some(({ id, verdict }) => id === trial && verdict === 'unproven'),
  );
  if (undecided) report.error ??= `The replay of ${undecided.trial} came to no verdict.`;
  report.exitCode = exitCode(report, error);
}

/** Whether each replayed trial's finding is still there. */
export function compareWithSaved(
  { trials }: Report,
  saved: NonNullable<RunOptions['replay']>,
  known: Accepted,
): Report['replayed'] {
  return saved.map(({ suite, plan, verdict: was }) => {
    const id = trialId(suite, plan);
    const now = trials.find((trial) => trial.id === id);
    if (now?.verdict === 'violated')
      return { trial: id, result: was === 'violated' ? 'still there' : 'now fails' };
    const holds = now && brokeNothing(now) && doubtsAreAccepted(known, now);
    return { trial: id, result: !holds ? 'undecided' : was === 'violated' ? 'fixed' : 'passes' };
  });
}
