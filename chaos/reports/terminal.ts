import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ExperimentResult } from '../core/experiment.js';
import type { Finding } from '../core/finding.js';
import { plural, printable } from '../core/printable.js';
import type { Question } from '../core/question.js';
import type { Report } from '../core/report.js';
import { paintFor, type Paint } from './colour.js';
import { checkedLines, shortfall } from './coverage-text.js';
import { experimentAdvice } from './experiment-advice.js';
import { faultTable } from './fault-table.js';
import { findingHeading, findingText, rowLines } from './finding-text.js';
import { measureRows } from './measures.js';
import { nextCommand } from './next-command.js';
import { questionHeading, questionText } from './question-text.js';
import type { Reporter } from './reporter.js';

const MOST_LISTED = 10;
const LABEL_WIDTH = 15;
const INDENT = '    ';
const WIDEST = 120;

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

function questionLines(question: Question, paint: Paint): string[] {
  const heading = printable(`${question.accepted ? '-' : '?'} ${questionHeading(question)}`);
  return [
    paint('bold', paint('yellow', heading)),
    '',
    ...questionText(question).flatMap(({ key, label, lines }) => [
      ...(key === 'breaks' ? [''] : []),
      ...lines.flatMap((line, index) => {
        const isCode = key === 'replay' || key === 'accept' || question.answers.includes(line);
        return labelled(index === 0 ? label : '', [line], paint, isCode);
      }),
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

function tally(all: { accepted?: string }[], noun: string): string {
  const accepted = all.filter((each) => each.accepted).length;
  return all.length > 0 ? `; ${plural(all.length, noun)}${accepted ? `, ${accepted} accepted` : ''}` : '';
}

export function lastLine(report: Report): string {
  const { trials, experiments, findings, questions, exitCode, durationMs } = report;
  const [all, noun] = experiments.length > 0 ? [experiments, 'experiment'] : [trials, 'trial'];
  const counts = ['passed', 'unproven', 'violated', 'inconclusive'].flatMap((verdict) => {
    const count = all.filter((each) => each.verdict === verdict).length;
    return count > 0 ? `${count.toLocaleString('en')} ${verdict}` : [];
  });
  const found = tally(findings, 'finding') + tally(questions, 'question');
  const part = shortfall(report);
  return `${verdictWord(exitCode)}  ${plural(all.length, noun)} in ${Math.round(durationMs / 1000)} s: ${counts.join(', ')}${found}${part ? `; ${part}` : ''}`;
}

export const terminal: Reporter = (report, folder, { table } = {}) => {
  const { trials, experiments, suites, findings, questions, exitCode } = report;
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
    ...questions.map((question) => questionLines(question, paint)),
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
