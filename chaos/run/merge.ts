import { copyFileSync, existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { commandsFor } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import { groupBy } from '../core/group-by.js';
import { planKey } from '../core/plan.js';
import type { Question } from '../core/question.js';
import { cutBy, type Level, type Report, type SuiteCoverage } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { unique } from '../core/unique.js';
import { brokeNothing } from '../core/verdict.js';
import { htmlReport } from '../reports/html/page.js';
import { smallerFirst } from '../search/findings.js';
import { questionsIn } from '../search/questions.js';
import { ownFiles, RunFolder } from '../store/run-folder.js';
import { exitCode, nothingTried } from './conclude.js';
import { readRun, requireApart, type SavedRun } from './saved-run.js';

const WORST_FIRST = ['violated', 'inconclusive', 'unproven', 'passed', 'skipped'];
const groups = <T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] => [
  ...groupBy(items, keyOf).values(),
];
const worstFirst = (a: Trial, b: Trial): number =>
  WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict);

function mergeLevels(levels: [Level, ...Level[]], index: number, sharded: boolean): Level {
  const merged = { ...levels[0] };
  for (const level of levels.slice(1)) {
    for (const key of ['plans', 'ran', 'containsFailing', 'cannotFire', 'filtered', 'notRun'] as const)
      merged[key] += level[key];
    for (const key of ['covered', 'shared'] as const)
      if (level[key]) merged[key] = (merged[key] ?? 0) + level[key];
    if (level.lacks) merged.lacks = [...(merged.lacks ?? []), ...level.lacks];
    // Every shard lists all single faults, and leaves out those of the others.
    if (sharded && index === 0) for (const key of ['plans', 'filtered'] as const) merged[key] -= level.plans;
  }
  return merged;
}

function mergeSuites(suites: [SuiteCoverage, ...SuiteCoverage[]], sharded: boolean): SuiteCoverage {
  const inAll = (key: 'unusedFaultKinds' | 'compensationsNeverRun'): string[] =>
    suites[0][key].filter((name) => suites.every((suite) => suite[key].includes(name)));
  return {
    ...suites[0],
    invariants: {
      checked: unique(suites.flatMap(({ invariants }) => invariants.checked)),
      notChecked: suites[0].invariants.notChecked.filter(({ name }) =>
        suites.every(({ invariants }) => invariants.notChecked.some((each) => each.name === name)),
      ),
    },
    notes: unique(suites.flatMap(({ notes }) => notes)),
    unusedFaultKinds: inAll('unusedFaultKinds'),
    applicableFaultKinds: Object.fromEntries(
      suites.flatMap(({ applicableFaultKinds = {} }) => Object.entries(applicableFaultKinds)),
    ),
    compensationsNeverRun: inAll('compensationsNeverRun'),
    levels: groups(
      suites.flatMap(({ levels }) => levels),
      ({ name }) => name,
    ).map((levels, index) => mergeLevels(levels, index, sharded)),
  };
}

function mergeFindings(findings: Finding[], trials: Map<string, Trial>): Finding {
  return {
    ...findings.sort((a, b) => smallerFirst(trials.get(a.trial)!, trials.get(b.trial)!))[0]!,
    trials: unique(findings.flatMap((each) => each.trials)),
    steps: unique(findings.flatMap((each) => each.steps)),
    alsoBreaks: unique(findings.flatMap((each) => each.alsoBreaks)),
    causedBy: unique(findings.flatMap((each) => each.causedBy)),
    notAccepted: findings.find((each) => each.notAccepted)?.notAccepted,
    accepted: findings.every(({ accepted }) => accepted) ? findings[0]!.accepted : undefined,
  };
}

/** The trials give a question its words. Only the runs had the workflow's code and the known file. */
function mergeQuestion(question: Question, reports: Report[]): Question {
  const parts = reports.flatMap(({ questions }) => questions.filter(({ id }) => id === question.id));
  return {
    ...question,
    source: parts.find(({ activity, source }) => source && activity === question.activity)?.source,
    notAccepted: parts.find((each) => each.notAccepted)?.notAccepted,
    accepted: parts.every(({ accepted }) => accepted) ? parts[0]?.accepted : undefined,
  };
}

/** A lost shard must not leave the others to pass for the whole. */
function missingShard(reports: Report[]): string | undefined {
  const parts = reports.flatMap(({ shard, suites }) =>
    shard ? suites.map(({ name }) => ({ name, shard })) : [],
  );
  for (const shards of groups(parts, ({ name, shard }) => `${shard[1]} ${name}`)) {
    const [
      {
        name,
        shard: [, count],
      },
    ] = shards;
    for (let index = 1; index <= count; index++)
      if (!shards.some(({ shard }) => shard[0] === index))
        return `Shard ${index}/${count} of ${name} is missing.`;
  }
}

/** Two shards can each come to one plan, with its faults in another order. */
function dropTwins(report: Report): void {
  const passed = report.trials.filter(
    (trial) => brokeNothing(trial) && trial.plan.faults.length > 1 && !trial.experiment && !trial.shared,
  );
  const twins = new Set(
    groups(passed, ({ suite, plan }) => `${suite} ${planKey(plan)}`).flatMap((same) =>
      same.sort(worstFirst).slice(1),
    ),
  );
  report.trials = report.trials.filter((trial) => !twins.has(trial));
  for (const { suite, plan } of twins) {
    const { levels } = report.suites.find(({ name }) => name === suite)!;
    const level = levels.find(({ name }) => name === `${plan.faults.length} faults`) ?? levels.at(-1);
    if (level) Object.assign(level, { plans: level.plans - 1, ran: level.ran - 1 });
  }
}

export function mergeReports(reports: Report[], output?: string): Report {
  // Each shard has the clean and the pinned trials.
  const all = groups(
    reports.flatMap(({ trials, skipped }) => [...trials, ...skipped]),
    ({ id }) => id,
  ).map((same) => same.sort(worstFirst)[0]);
  const byId = new Map(all.map((trial) => [trial.id, trial]));
  // A shard of a small suite may have got no plan.
  const outdated = new Set(
    all.flatMap(({ suite, plan, verdict }) =>
      plan.faults.length > 0 && verdict !== 'skipped' ? nothingTried(suite) : [],
    ),
  );
  const errors = reports.flatMap(({ error }) => (error === undefined || outdated.has(error) ? [] : error));
  const sharded = reports.every(({ shard }) => shard);
  const missing = missingShard(reports);
  const narrowedBy = unique(reports.flatMap((each) => each.narrowedBy ?? [])).filter(
    (option) => option !== '--shard' || missing,
  );
  const report: Report = {
    ...reports[0]!,
    shard: undefined,
    replayed: undefined,
    error:
      unique([...errors, missing])
        .filter(Boolean)
        .join(' ') || undefined,
    durationMs: Math.max(...reports.map(({ durationMs }) => durationMs)),
    stoppedBy: reports.map(cutBy).find(Boolean) ?? narrowedBy[0],
    narrowedBy: narrowedBy.length > 0 ? narrowedBy : undefined,
    suites: groups(
      reports.flatMap(({ suites }) => suites),
      ({ name }) => name,
    ).map((suites) => mergeSuites(suites, sharded)),
    trials: all.filter(({ verdict }) => verdict !== 'skipped'),
    skipped: all.filter(({ verdict }) => verdict === 'skipped'),
    findings: groups(
      reports.flatMap(({ findings }) => findings),
      ({ id }) => id,
    )
      .map((same) => mergeFindings(same, byId))
      .map((finding) => ({ ...finding, ...commandsFor(output)(finding.trial) })),
    experiments: reports.flatMap(({ experiments }) => experiments),
  };
  dropTwins(report);
  report.questions = questionsIn(report, output).map((question) => mergeQuestion(question, reports));
  return { ...report, exitCode: exitCode(report) };
}

/** Makes one run, which opens like any other, of several. */
export function mergeRuns(folders: string[], output?: string): SavedRun {
  const runs = unique(folders.map((folder) => resolve(folder))).map(readRun);
  requireApart(runs, output);
  const report = mergeReports(
    runs.map((run) => run.report),
    output,
  );
  const kept = new Set([...report.trials, ...report.skipped]);

  const merged = new RunFolder(output);
  for (const [
    index,
    {
      folder,
      report: { trials, skipped },
    },
  ] of runs.entries()) {
    for (const { journal, history } of [...trials, ...skipped].filter((trial) => kept.has(trial)))
      // A run that was killed along with all its processes has no histories.
      for (const file of [journal ?? [], history && existsSync(join(folder, history)) ? history : []].flat())
        copyFileSync(join(folder, file), join(merged.path, file));
    for (const file of ownFiles(folder, 'temporal'))
      copyFileSync(file, join(merged.path, 'temporal', basename(file)));
    for (const file of ownFiles(folder, 'logs'))
      copyFileSync(file, join(merged.logs, `${index + 1}-${basename(file)}`));
  }
  merged.writeReport(report, htmlReport);
  return { folder: merged.path, report };
}
