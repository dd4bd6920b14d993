import { join } from 'node:path';
import { groupBy } from '../core/group-by.js';
import { markupText as text } from '../core/printable.js';
import type { Report } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { questionId } from '../search/questions.js';
import { experimentAdvice } from './experiment-advice.js';
import { findingAsLines } from './finding-text.js';
import { experimentProblem } from './measures.js';
import { questionAsLines } from './question-text.js';
import { writeOrWarn, type Reporter } from './reporter.js';

interface Case {
  suite: string;
  name: string;
  ms: number;
  result?: { tag: 'failure' | 'error' | 'skipped'; message: string; lines?: string[] };
}

function resultOf(
  { id, suite, verdict, reason = '', violations, doubts = [] }: Trial,
  { findings }: Report,
): Case['result'] {
  if (verdict === 'passed') return undefined;
  // Its question is the error, once for all such trials.
  if (verdict === 'unproven') {
    const asked = new Set(doubts.map(({ topic }) => questionId(suite, topic)));
    return { tag: 'skipped', message: `unproven: see ${[...asked].join(', ')}` };
  }
  if (verdict !== 'violated') return { tag: verdict === 'skipped' ? 'skipped' : 'error', message: reason };
  const own = findings.filter(({ trials }) => trials.includes(id));
  if (own.length > 0 && own.every(({ accepted }) => accepted))
    return { tag: 'skipped', message: `accepted: ${own[0]!.accepted}` };
  const lines = own.flatMap((finding) => [
    finding.title,
    ...(finding.trial === id
      ? []
      : [`This is told from the smallest trial that shows it, ${finding.trial}.`]),
    ...findingAsLines(finding),
  ]);
  return { tag: 'failure', message: violations.map(({ message }) => message).join('; '), lines };
}

function casesOf(report: Report): Case[] {
  const { trials, skipped, questions, experiments, error } = report;
  return [
    ...questions.map((question): Case => ({
      suite: question.suite,
      name: question.id,
      ms: 0,
      result: question.accepted
        ? { tag: 'skipped', message: `accepted: ${question.accepted}` }
        : { tag: 'error', message: question.text, lines: questionAsLines(question) },
    })),
    ...[...trials, ...skipped].map((trial) => ({
      suite: trial.suite,
      name: trial.id,
      ms: trial.durationMs,
      result: resultOf(trial, report),
    })),
    ...experiments.map((experiment): Case => {
      const { suite, id, durationMs, verdict } = experiment;
      const result = {
        tag: verdict === 'violated' ? 'failure' : 'error',
        message: experimentProblem(experiment),
        lines: experimentAdvice(experiment),
      } as const;
      return { suite, name: id, ms: durationMs, result: verdict === 'passed' ? undefined : result };
    }),
    // A run that was cut short must not read as green.
    ...(error
      ? [{ suite: 'saga-chaos', name: 'the run', ms: 0, result: { tag: 'error', message: error } } as const]
      : []),
  ];
}

function counts(cases: Case[]): string {
  const count = (tag: string): number => cases.filter(({ result }) => result?.tag === tag).length;
  return `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`;
}

function caseXml({ suite, name, ms, result }: Case): string {
  const { tag, message = '', lines = [] } = result ?? {};
  const inner = tag ? `<${tag} message="${text(message)}">${lines.map(text).join('\n')}</${tag}>` : '';
  return `    <testcase classname="${text(suite)}" name="${text(name)}" time="${ms / 1000}">${inner}</testcase>`;
}

/** A test case for each question, trial and experiment, in `junit.xml`. */
export const junit: Reporter = (report, folder) => {
  const cases = casesOf(report);
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="saga-chaos" ${counts(cases)} time="${report.durationMs / 1000}">`,
    ...[...groupBy(cases, ({ suite }) => suite)].flatMap(([name, own]) => [
      `  <testsuite name="${text(name)}" ${counts(own)}>`,
      ...own.map(caseXml),
      '  </testsuite>',
    ]),
    '</testsuites>',
  ];
  writeOrWarn(join(folder, 'junit.xml'), `${lines.join('\n')}\n`, 'w');
  return '';
};
