import { relative, sep } from 'node:path';
import type { Finding } from '../core/finding.js';
import { entriesOf, type Journal } from '../core/journal.js';
import type { Question } from '../core/question.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import type { WorkflowCode } from '../engines/temporal/workflow-sources.js';
import { deployAdvice } from '../invariants/explain/explain-deploy.js';
import { asksModel, frameworkAdvice } from '../invariants/explain/explain-framework.js';
import { serviceAdvice } from '../invariants/explain/explain-services.js';
import { timingAdvice } from '../invariants/explain/explain-timing.js';
import { startsOf } from '../invariants/explain/explanation.js';
import { INVARIANTS } from '../invariants/invariants.js';
import { ownInvariant } from '../invariants/own.js';
import { bothOrders } from '../search/event-order.js';
import { hasTiming } from '../search/orders.js';
import { storyOf } from '../search/story.js';
import { readJournal } from '../store/run-folder.js';

export interface FindingSources {
  journalOf(trial: Trial): Journal;
  /** Absent once the run is over. */
  workflowsOf?(suite: string): WorkflowCode | undefined;
  /** Hears of a finding that could not be explained. */
  log?(line: string): void;
}

const MOST_CALLERS = 2;

/** The harness may keep a process going past an error that would have ended it. */
function untilCrash(journal: Journal): Journal {
  const crash = journal.entries.findIndex(({ type }) => type === 'worker-crashed');
  if (crash < 0) return journal;
  return { ...journal, entries: journal.entries.slice(0, crash), outcome: 'unfinished' };
}

/** The place to start, and then its callers. */
function places(
  workflows: WorkflowCode,
  journal: Journal,
  { activity, invariant }: Partial<Finding>,
): string[] {
  const thrown = invariant === 'terminates' ? (entriesOf(journal, 'stuck')[0]?.stack ?? []) : [];
  const starts = activity === undefined ? [] : startsOf(journal, activity).filter(({ stack }) => stack);
  const hit = entriesOf(journal, 'fault-struck').find(({ at }) => at.activity === activity)?.at.occurrence;
  const scheduled = (starts.find(({ at }) => at.occurrence === hit) ?? starts.at(-1))?.stack ?? [];
  const seen = [workflows.inStack(thrown), workflows.inStack(scheduled, activity)].find(
    ({ length }) => length > 0,
  );
  if (seen) return seen;
  // What goes wrong in a relay or a consumer has no line in the workflow.
  if (activity === undefined && journal.events) return [];
  return [(activity && workflows.declaration(activity)) ?? workflows.workflowFunction() ?? []].flat();
}

/** The lines of the user's workflow for a finding or a question, from the folder in which the run was started. */
function linesOf(about: Finding | Question, report: Report, sources: FindingSources): string[] {
  const workflows = sources.workflowsOf?.(about.suite);
  if (!workflows) return [];
  const trial = report.trials.find(({ id }) => id === about.trial)!;
  // Only Temporal's trials have stacks, and the example may never have run there.
  const onTemporal = report.trials.filter(
    ({ suite, engine }) => suite === about.suite && engine !== 'simulated',
  );
  const withStacks =
    trial.engine === 'simulated' &&
    (onTemporal.find(({ id }) => about.trials.includes(id)) ??
      ('about' in about && onTemporal.find(({ plan }) => plan.input === trial.plan.input)));
  return places(workflows, sources.journalOf(withStacks || trial), about).map((place) =>
    relative('.', place).replaceAll(sep, '/'),
  );
}

function explainFinding(finding: Finding, report: Report, sources: FindingSources): void {
  const trials = report.trials.filter(({ suite }) => suite === finding.suite);
  const trial = trials.find(({ id }) => id === finding.trial)!;
  const own = trial.violations.filter(({ invariant }) => invariant === finding.invariant);
  const journal = sources.journalOf(trial);
  const { explain } =
    INVARIANTS.find(({ name }) => name === finding.invariant) ?? ownInvariant(finding.invariant);
  const breach =
    own.find(({ title, observed }) => title === finding.title && observed === finding.observed) ?? own[0]!;
  const alike = trials.filter(({ plan }) => plan.input === trial.plan.input);
  const workflows = sources.workflowsOf?.(finding.suite);
  const usual = explain({
    journal: breach.inSecond ? journal.second! : journal,
    breach,
    steps: finding.steps,
    trials: alike,
  });
  const { activity = '' } = usual;
  // The user's code would name an activity of its own.
  const isFrameworks = workflows && asksModel(journal, activity) && !workflows.declaration(activity);
  const { result: left, ...explanation } = {
    ...usual,
    ...(isFrameworks && frameworkAdvice(journal, breach, finding.invariant, activity)),
    ...(serviceAdvice(journal, finding.invariant) ?? timingAdvice(journal, finding.invariant)),
    ...deployAdvice(journal, breach),
  };
  const result = breach.inSecond ? `In the second saga: ${left}` : left;
  const clean = alike.find(({ plan }) => plan.faults.length === 0);
  if (clean && hasTiming(trial.plan.faults)) finding.order = bothOrders(sources.journalOf(clean), journal);
  Object.assign(finding, explanation, {
    story: storyOf(finding.invariant === 'alive' ? untilCrash(journal) : journal, result),
    advice: `${explanation.why} ${explanation.fix}`,
  });

  for (const key of ['why', 'fix', 'advice'] as const)
    finding[key] &&= workflows?.inOwnTerms?.(finding[key]) ?? finding[key];
  const [source, ...callers] = linesOf(finding, report, sources);
  finding.source = source;
  finding.callers = callers.length > 0 ? callers.slice(0, MOST_CALLERS) : undefined;
}

/** Gives each finding its story, its advice and its place in the user's workflow, and each question its place. */
export function explainFindings(report: Report, sources: FindingSources): void {
  for (const each of [...report.findings, ...report.questions]) {
    try {
      if ('about' in each) each.source = linesOf(each, report, sources)[0];
      else explainFinding(each, report, sources);
    } catch (error) {
      // A journal may be lost, as on a full disk. The finding still has its plan and what was observed.
      sources.log?.(
        `${each.id} could not be explained: ${error instanceof Error ? error.stack : String(error)}`,
      );
    }
  }
}

/** For the findings of a run that was killed, or that an earlier version saved. */
export function explainSaved(report: Report, folder: string): void {
  const findings = report.findings.filter(({ story }) => !story);
  explainFindings(
    { ...report, findings, questions: [] },
    { journalOf: (trial) => readJournal(folder, trial) },
  );
}
