import { join } from 'node:path';
import type { ExperimentResult } from '../core/experiment.js';
import type { Finding } from '../core/finding.js';
import { plural, printable } from '../core/printable.js';
import type { Level, Report, SuiteCoverage } from '../core/report.js';
import { faultTable } from './fault-table.js';
import { findingRows } from './finding-rows.js';
import { measureRows } from './measures.js';
import type { Reporter } from './reporter.js';

const MOST_LISTED = 10;

function levelLine(level: Level, { stoppedBy = 'the end of the run' }: Report): string {
  const rest = [
    [level.containsFailing, 'skipped as they contain a failing plan'],
    [level.cannotFire, 'skipped as they cannot fire'],
    [level.filtered, 'left out by --grep or --shard'],
    [level.notRun, `cut off by ${stoppedBy}`],
  ] as const;
  const parts = rest.flatMap(([count, why]) => (count > 0 ? `${count.toLocaleString('en')} ${why}` : []));
  return [
    `${level.name}: ran ${level.ran.toLocaleString('en')} of ${plural(level.plans, 'plan')}`,
    ...parts,
  ].join('; ');
}

export function coverageLines(suite: SuiteCoverage, report: Report): string[] {
  const listed = (title: string, names: string[]): string[] =>
    names.length > 0 ? [`${title}: ${printable(names.join(', '))}`] : [];
  const cutOff = suite.levels.reduce((sum, { notRun }) => sum + notRun, 0);
  const partial = suite.levels.slice(0, -1).some(({ notRun, filtered }) => notRun + filtered > 0);
  return [
    ...suite.levels.map((level) => levelLine(level, report)),
    ...(partial ? ['Deeper plans come from trials that ran, so a full run has more of them.'] : []),
    ...(cutOff > 0 && report.stoppedBy
      ? [
          `Without ${report.stoppedBy}, a run adds at least ${plural(cutOff, 'plan')}. --depth 2 tries every pair of faults.`,
        ]
      : []),
    ...listed(
      suite.judgedFrom === 'effects' ? 'checked' : 'checked from what ran, with no effects to read',
      suite.invariants.checked,
    ),
    ...listed(
      'not checked',
      suite.invariants.notChecked.map(({ name, why }) => `${name} (${why})`),
    ),
    ...listed('fault kinds not used', suite.unusedFaultKinds),
    ...listed('compensations that never ran', suite.compensationsNeverRun),
    ...suite.notes.map(printable),
  ];
}

function findingLines(finding: Finding): string[] {
  return [
    `${finding.accepted ? '-' : 'x'} ${finding.suite}: ${finding.title}`,
    ...findingRows(finding).map(([label, text]) => `    ${label.padEnd(10)}${text}`),
  ].map(printable);
}

function experimentLines(experiment: ExperimentResult): string[] {
  const { id, sagas, verdict, reason, periods } = experiment;
  return [
    `${id}: ${plural(sagas.length, 'saga')}, ${verdict}${reason ? `: ${reason}` : ''}`,
    ...periods.map(({ fault, fired }) => `    ${fault}: hit ${plural(fired, 'call')}`),
    ...measureRows(experiment).map(({ label, value, limit, missed }) =>
      `  ${missed ? 'x' : ' '} ${label.padEnd(15)}${value.padEnd(14)}${limit}`.trimEnd(),
    ),
  ].map(printable);
}

function reasonLines(mark: string, trials: Report['trials']): string[] {
  const lines = trials.slice(0, MOST_LISTED).map(({ id, reason }) => printable(`${mark} ${id}: ${reason}`));
  return trials.length > MOST_LISTED
    ? [...lines, `  and ${trials.length - MOST_LISTED} more, in report.json`]
    : lines;
}

export function lastLine({ trials, experiments, findings, exitCode, durationMs }: Report): string {
  const [all, noun] = experiments.length > 0 ? [experiments, 'experiment'] : [trials, 'trial'];
  const word = { 0: 'PASSED', 1: 'FAILED', 130: 'INTERRUPTED' }[exitCode] ?? 'INCONCLUSIVE';
  const counts = ['passed', 'violated', 'inconclusive'].flatMap((verdict) => {
    const count = all.filter((each) => each.verdict === verdict).length;
    return count > 0 ? `${count.toLocaleString('en')} ${verdict}` : [];
  });
  const accepted = findings.filter((finding) => finding.accepted).length;
  const found =
    findings.length > 0
      ? `; ${plural(findings.length, 'finding')}${accepted ? `, ${accepted} accepted` : ''}`
      : '';
  return `${word}  ${plural(all.length, noun)} in ${Math.round(durationMs / 1000)} s: ${counts.join(', ')}${found}`;
}

export const terminal: Reporter = (report, folder) => {
  if (report.trials.length + report.experiments.length === 0) return '';
  const blocks = [
    ...report.experiments.map(experimentLines),
    ...(report.experiments.length > 0 || report.replayed ? [] : report.suites).flatMap((suite) => {
      const table = faultTable(
        suite,
        report.trials.filter((trial) => trial.suite === suite.name),
      );
      return [[printable(suite.name), ...table], coverageLines(suite, report)];
    }),
    reasonLines(
      '?',
      report.trials.filter(({ verdict }) => verdict === 'inconclusive'),
    ),
    reasonLines('skipped', report.skipped),
    ...report.findings.map(findingLines),
    (report.replayed ?? []).map(({ trial, result }) => printable(`${result}: ${trial}`)),
    [lastLine(report), `report  ${printable(join(folder, 'report.html'))}`],
  ];
  return `\n${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
};
