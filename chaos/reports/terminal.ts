import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ExperimentResult } from '../core/experiment.js';
import type { Finding } from '../core/finding.js';
import { groupBy } from '../core/group-by.js';
import { plural, printable } from '../core/printable.js';
import type { Level, Report, SuiteCoverage } from '../core/report.js';
import { allUndos } from '../core/steps.js';
import { paintFor, type Paint } from './colour.js';
import { experimentAdvice } from './experiment-advice.js';
import { faultTable } from './fault-table.js';
import { findingHeading, findingText, rowLines } from './finding-text.js';
import { measureRows } from './measures.js';
import { nextCommand } from './next-command.js';
import type { Reporter } from './reporter.js';

const MOST_LISTED = 10;
const LABEL_WIDTH = 15;
const INDENT = '    ';
const WIDEST = 120;

function levelLine(level: Level, { stoppedBy = 'the end of the run' }: Report): string {
  const rest = [
    [level.containsFailing, 'skipped as they contain a failing plan'],
    [level.cannotFire, 'skipped as they cannot fire'],
    [level.filtered, 'left out by --grep or --shard'],
    [level.notRun, `cut off by ${stoppedBy}`],
  ] as const;
  const parts = rest.flatMap(([count, why]) => (count > 0 ? `${count.toLocaleString('en')} ${why}` : []));
  const ran = `ran ${level.ran.toLocaleString('en')} of ${plural(level.plans, 'plan')}`;
  return `${level.name[0]!.toUpperCase()}${level.name.slice(1)}: ${[ran, ...parts].join('; ')}.`;
}

const listed = (title: string, names: string[], separator = ', '): string[] =>
  names.length > 0 ? [`${title}: ${printable(names.join(separator))}.`] : [];

function engineLine({ name }: SuiteCoverage, { trials }: Report): string[] {
  const own = trials.filter(({ suite }) => suite === name);
  const simulated = own.filter(({ engine }) => engine === 'simulated').length;
  const real = (own.length - simulated).toLocaleString('en');
  return simulated > 0
    ? [`Engines: ${plural(simulated, 'trial')} ran in the simulator, and ${real} on Temporal.`]
    : [];
}

export function coverageLines(suite: SuiteCoverage, report: Report): string[] {
  const cutOff = suite.levels.reduce((sum, { notRun }) => sum + notRun, 0);
  const partial = suite.levels.slice(0, -1).some(({ notRun, filtered }) => notRun + filtered > 0);
  const unchecked = [...groupBy(suite.invariants.notChecked, ({ why }) => why)].map(
    ([why, same]) => `${same.map(({ name }) => name).join(', ')} (${why})`,
  );
  return [
    ...suite.levels.map((level) => levelLine(level, report)),
    ...engineLine(suite, report),
    ...(partial ? ['Deeper plans come from trials that ran, so a full run has more of them.'] : []),
    ...(cutOff > 0 && report.stoppedBy
      ? [`Without ${report.stoppedBy}, a run adds at least ${plural(cutOff, 'plan')}.`]
      : []),
    ...listed(
      suite.judgedFrom === 'effects'
        ? 'Invariants checked'
        : 'Invariants checked from what ran, as the suite reads no effects',
      suite.invariants.checked,
    ),
    ...listed('Invariants not checked', unchecked, '; '),
    ...listed('Kinds of fault not injected', suite.unusedFaultKinds),
    ...listed('Compensations that never ran', suite.compensationsNeverRun),
    ...suite.notes.map(printable),
  ];
}

/** What was and was not checked, for a reader who has no table of faults. */
export function checkedLines(suite: SuiteCoverage, report: Report): string[] {
  const trials = report.trials.filter((trial) => trial.suite === suite.name);
  if (trials.length === 0) return ['Nothing was checked, as no trial ran.', ...suite.notes.map(printable)];
  // An experiment keeps few of its trials, so those do not show what it faulted.
  if (trials.some(({ experiment }) => experiment !== undefined))
    return coverageLines({ ...suite, unusedFaultKinds: [], compensationsNeverRun: [] }, report);
  const searched = suite.levels.length > 0;
  const scope = searched ? [] : [`This was not a whole search: only ${plural(trials.length, 'trial')} ran.`];
  if (report.replayed)
    return [
      ...scope,
      ...coverageLines({ ...suite, unusedFaultKinds: [], compensationsNeverRun: [] }, report),
    ];

  const hit = new Set(
    trials.flatMap(({ plan, faults }) =>
      plan.faults.flatMap(({ at }, index) => (faults[index]?.fired && !at.event ? at.activity : [])),
    ),
  );
  const declared = new Set([...Object.keys(suite.steps), ...suite.reads, ...allUndos(suite.steps)]);
  const spared = [...declared].filter((activity) => !hit.has(activity));
  const { notes } = suite;
  return [
    ...scope,
    ...coverageLines({ ...suite, notes: [] }, report),
    ...listed('Activities that no fault hit', spared),
    ...notes.map(printable),
  ];
}

/** On a terminal, a long line is broken between words, and goes on under its own start. */
function wrapped(text: string, margin: number): string {
  const width = Math.min(process.stdout.columns, WIDEST) - margin;
  if (!process.stdout.isTTY || !(width >= 30)) return text;
  const hang = /^\d+\. /.exec(text)?.[0].length ?? 0;
  const lines = text.slice(hang).match(new RegExp(`\\S.{0,${width - hang - 2}}(?= |$)|\\S+`, 'g')) ?? [];
  return text.slice(0, hang) + lines.join(`\n${' '.repeat(margin + hang)}`);
}

function labelled(label: string, lines: string[], paint: Paint, isCommand = false): string[] {
  return lines.map(printable).map((line, index) => {
    // A command that is broken over lines could not be pasted.
    const text = isCommand ? paint('cyan', line) : wrapped(line, INDENT.length + LABEL_WIDTH);
    return INDENT + paint('dim', (index === 0 ? label : '').padEnd(LABEL_WIDTH)) + text;
  });
}

function findingLines(finding: Finding, paint: Paint): string[] {
  const heading = printable(`${finding.accepted ? '-' : 'x'} ${findingHeading(finding)}`);
  return [
    paint('bold', paint(finding.accepted ? 'yellow' : 'red', heading)),
    '',
    ...findingText(finding).flatMap((row) => [
      ...(row.key === 'breaks' ? [''] : []),
      ...labelled(row.label, rowLines(row), paint, row.key === 'replay' || row.key === 'inspect'),
    ]),
  ];
}

function experimentLines(experiment: ExperimentResult, paint: Paint): string[] {
  const { id, sagas, verdict, reason, periods } = experiment;
  return [
    paint(
      'bold',
      printable(`${id}: ${plural(sagas.length, 'saga')}, ${verdict}${reason ? `: ${reason}` : ''}`),
    ),
    ...periods.map(({ fault, fired }) => printable(`    ${fault}: hit ${plural(fired, 'call')}`)),
    ...measureRows(experiment).map(({ label, value, limit, missed }) => {
      const line =
        `  ${missed ? 'x' : ' '} ${label.padEnd(LABEL_WIDTH)}${value.padEnd(14)}${limit}`.trimEnd();
      return missed ? paint('red', line) : line;
    }),
    ...labelled('Advice', experimentAdvice(experiment), paint),
  ];
}

function reasonLines(title: string, trials: Report['trials']): string[] {
  if (trials.length === 0) return [];
  const lines = trials.slice(0, MOST_LISTED).map(({ id, reason }) => printable(`${INDENT}${id}: ${reason}`));
  const more = trials.length - lines.length;
  return [title, ...lines, ...(more > 0 ? [`${INDENT}and ${more} more, in report.json`] : [])];
}

const verdictWord = (exitCode: number): string =>
  ({ 0: 'PASSED', 1: 'FAILED', 130: 'INTERRUPTED' })[exitCode] ?? 'INCONCLUSIVE';

export function lastLine({ trials, experiments, findings, exitCode, durationMs }: Report): string {
  const [all, noun] = experiments.length > 0 ? [experiments, 'experiment'] : [trials, 'trial'];
  const counts = ['passed', 'unproven', 'violated', 'inconclusive'].flatMap((verdict) => {
    const count = all.filter((each) => each.verdict === verdict).length;
    return count > 0 ? `${count.toLocaleString('en')} ${verdict}` : [];
  });
  const accepted = findings.filter((finding) => finding.accepted).length;
  const found =
    findings.length > 0
      ? `; ${plural(findings.length, 'finding')}${accepted ? `, ${accepted} accepted` : ''}`
      : '';
  return `${verdictWord(exitCode)}  ${plural(all.length, noun)} in ${Math.round(durationMs / 1000)} s: ${counts.join(', ')}${found}`;
}

export const terminal: Reporter = (report, folder, { table } = {}) => {
  const { trials, experiments, suites, findings, exitCode } = report;
  if (trials.length + experiments.length === 0) return '';
  const paint = paintFor(process.stdout);
  const loud = (text: string): string =>
    paint('bold', paint(exitCode === 0 ? 'green' : exitCode === 1 ? 'red' : 'yellow', text));
  const [purpose, next] = nextCommand(report, folder);
  const page = join(folder, 'report.html');

  const blocks = [
    ...(table ? suites : []).map((suite) => {
      const rows = faultTable(
        suite,
        trials.filter((trial) => trial.suite === suite.name),
      );
      return rows.length > 0 ? [printable(suite.name), ...rows] : [];
    }),
    [
      loud(lastLine(report)),
      ...(report.replayed ?? []).map(({ trial, result }) => printable(`${result}: ${trial}`)),
    ],
    ...experiments.map((experiment) => experimentLines(experiment, paint)),
    ...findings.map((finding) => findingLines(finding, paint)),
    reasonLines(
      paint('yellow', 'These trials came to no verdict:'),
      trials.filter(({ verdict }) => verdict === 'inconclusive'),
    ),
    ...suites.map((suite) => [
      paint('bold', printable(`What was and was not checked in ${suite.name}`)),
      ...checkedLines(suite, report).map((line) => INDENT + wrapped(line, INDENT.length)),
    ]),
    reasonLines('These plans were skipped, as a fault of theirs had nothing to hit:', report.skipped),
    [
      // The verdict again, since the first may have scrolled away.
      loud(verdictWord(exitCode)) + (existsSync(page) ? `  The full report is in ${printable(page)}` : ''),
      `${purpose}:`,
      INDENT + paint('cyan', printable(next)),
    ],
  ];
  return `\n${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
};
