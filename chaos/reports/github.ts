import { isAbsolute, posix, relative } from 'node:path';
import type { Finding } from '../core/finding.js';
import { markdownText, printable } from '../core/printable.js';
import type { Report } from '../core/report.js';
import { pathInRepository } from '../store/repository.js';
import { checkedLines } from './coverage-text.js';
import { experimentAdvice } from './experiment-advice.js';
import { findingAsLines, findingHeading, findingText, rowLines } from './finding-text.js';
import { experimentProblem, measureRows } from './measures.js';
import { questionAsLines, questionHeading, questionText } from './question-text.js';
import { writeOrWarn, type Reporter } from './reporter.js';
import { lastLine } from './terminal.js';

/** GitHub drops a summary of over 1 MiB. */
const MOST_FINDINGS = 50;
const LONGEST_TEXT = 1000;

function annotation(level: string, properties: Record<string, string | undefined>, lines: string[]): string {
  const given = Object.entries(properties).flatMap(([name, value]) =>
    value ? `${name}=${printable(value).replace(/[%:,]/g, encodeURIComponent)}` : [],
  );
  return `::${level} ${given.join(',')}::${lines.map((line) => printable(line).replaceAll('%', '%25')).join('%0A')}\n`;
}

function annotations(report: Report): string[] {
  const { findings, questions, experiments, trials, suites, error, project = pathInRepository() } = report;
  // GitHub takes a path from the root of the repository.
  const fromRoot = (file: string): string =>
    posix.join(project, (isAbsolute(file) ? relative('.', file) : file).replaceAll('\\', '/'));
  function fileOf(suite: string): string | undefined {
    // A bundled suite has no file of the user's.
    const own = suites.find(({ name, source }) => name === suite && source !== name);
    return own && fromRoot(own.source);
  }
  function placeOf({
    source = '',
    suite,
  }: Pick<Finding, 'source' | 'suite'>): Record<string, string | undefined> {
    const [, file, line] = /^(.*):(\d+)$/.exec(source) ?? [];
    return file && !fromRoot(file).startsWith('../')
      ? { file: fromRoot(file), line }
      : { file: fileOf(suite) };
  }
  const undecided = trials.filter(({ verdict }) => verdict === 'inconclusive');
  return [
    ...findings.map((finding) =>
      annotation(
        finding.accepted ? 'warning' : 'error',
        { ...placeOf(finding), title: findingHeading(finding) },
        findingAsLines(finding),
      ),
    ),
    ...questions.map((question) =>
      annotation(
        question.accepted ? 'warning' : 'error',
        { ...placeOf(question), title: questionHeading(question) },
        questionAsLines(question),
      ),
    ),
    ...experiments.flatMap((each) =>
      each.verdict === 'passed'
        ? []
        : annotation('error', { file: fileOf(each.suite), title: each.id }, [
            experimentProblem(each),
            ...experimentAdvice(each),
          ]),
    ),
    undecided.length > 0
      ? annotation(
          'error',
          { title: `${undecided.length} inconclusive` },
          undecided.slice(0, 10).map(({ id, reason }) => `${id}: ${reason}`),
        )
      : '',
    error ? annotation('error', { title: 'saga-chaos' }, error.split('\n')) : '',
  ];
}

function summary(report: Report): string {
  const { findings, questions, experiments, suites, error } = report;
  // A line of the suite that was cut could not be pasted.
  const answers = questions.flatMap((question) => question.answers);
  const text = (given: string): string =>
    markdownText(answers.includes(given) ? given : given.slice(0, LONGEST_TEXT));
  const table = (rows: string[][]): string =>
    [rows[0]!.map(() => ''), rows[0]!.map(() => '---'), ...rows.map((row) => row.map(text))]
      .map((row) => `| ${row.join(' | ')} |`)
      .join('\n');
  return [
    `## saga-chaos: ${lastLine(report)}`,
    ...(error ? [`**Error:** ${text(error)}`] : []),
    ...findings
      .slice(0, MOST_FINDINGS)
      .flatMap((finding) => [
        `### ${text(findingHeading(finding))}`,
        table(
          findingText(finding).flatMap((row) =>
            rowLines(row).map((line, index) => [index === 0 ? row.label : '', line]),
          ),
        ),
      ]),
    ...(findings.length > MOST_FINDINGS ? ['The other findings are in report.html.'] : []),
    ...questions.flatMap((question) => [
      `### ${text(questionHeading(question))}`,
      table(
        questionText(question).flatMap(({ label, lines }) =>
          lines.map((line, index) => [index === 0 ? label : '', line]),
        ),
      ),
    ]),
    ...experiments.flatMap((experiment) => [
      `### ${text(experiment.id)}: ${experiment.verdict}`,
      table(
        measureRows(experiment).map(({ label, value, limit, missed }) => [
          label,
          value,
          limit,
          missed ? 'missed' : '',
        ]),
      ),
      ...experimentAdvice(experiment).map(text),
    ]),
    ...suites.flatMap((suite) => [
      `### What was and was not checked in ${text(suite.name)}`,
      checkedLines(suite, report)
        .map((line) => `- ${text(line)}`)
        .join('\n'),
    ]),
    '',
  ].join('\n\n');
}

/** Annotations, and the job's summary if the runner offers one. */
export const github: Reporter = (report) => {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) writeOrWarn(file, summary(report), 'a');
  return annotations(report).join('');
};
