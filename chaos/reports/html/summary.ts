import { groupBy } from '../../core/group-by.js';
import { plural } from '../../core/printable.js';
import type { Report } from '../../core/report.js';
import { shortfall } from '../coverage-text.js';
import { findingLink } from './finding.js';
import { listLink } from './links.js';
import { markup, type Markup } from './markup.js';
import { questionLink } from './question.js';
import type { Terms } from './terms.js';
import { worstFirst } from './trial-list.js';

const WORDS: Record<number, [word: string, verdict: string]> = {
  0: ['Passed', 'passed'],
  1: ['Failed', 'violated'],
  130: ['Interrupted', 'inconclusive'],
};

function headline({ findings, questions, experiments, trials }: Report): string {
  const open = questions.filter((question) => !question.accepted).length;
  const accepted = findings.filter((finding) => finding.accepted).length;
  const missed = experiments.filter(({ verdict }) => verdict === 'violated').length;
  const undecided = trials.filter(({ verdict }) => verdict === 'inconclusive').length;
  const parts = [
    findings.length > accepted && plural(findings.length - accepted, 'finding'),
    accepted > 0 && plural(accepted, 'accepted finding'),
    open > 0 && plural(open, 'open question'),
    questions.length > open && plural(questions.length - open, 'accepted question'),
    missed > 0 && `${plural(missed, 'experiment')} missed a threshold`,
    undecided > 0 && `${plural(undecided, 'trial')} could not be judged`,
  ];
  const tried =
    experiments.length > 0 ? plural(experiments.length, 'experiment') : plural(trials.length, 'trial');
  return parts.filter(Boolean).join(', ') || `No finding in ${tried}`;
}

/** The top of the page: the verdict, and where to go from it. */
export function summary(report: Report, terms: Terms): Markup {
  const { exitCode, trials, skipped, findings, suites, versions, error, replayed = [] } = report;
  const [word, verdict] = WORDS[exitCode] ?? ['Inconclusive', 'inconclusive'];
  const part = shortfall(report);
  const links = [
    ...findings.map((each, index) => [findingLink(each, index), each.accepted] as const),
    ...report.questions.map((each, index) => [questionLink(each, index), each.accepted] as const),
  ];
  const counts = [...groupBy(worstFirst([...trials, ...skipped]), (trial) => trial.verdict)].map(
    ([name, { length }]) =>
      markup`<a class="badge ${name}" href="${listLink({ verdict: name })}" title="${terms.meaning('verdict', name)}">${length.toLocaleString('en')} ${name}</a> `,
  );
  return markup`<header><h1><span class="badge ${verdict}">${word}</span> ${headline(report)}</h1>
${part && markup`<p class="alert partial"><b>This was not a whole search.</b> It was ${part}. <a href="#coverage">See what was not tried</a>.</p>`}
<p>saga-chaos ran ${suites.map(({ name }) => name).join(', ')} in ${terms.button('word', 'trial', plural(trials.length + skipped.length, 'trial'))}, and judged each by the ${terms.button('word', 'invariant', 'invariants')}. ${counts}</p>
${error && markup`<p class="alert"><b>Error:</b> ${error}</p>`}
${replayed.length > 0 && markup`<ul>${replayed.map(({ trial, result }) => markup`<li><b>${result}:</b> ${trial}</li>`)}</ul>`}
${links.length > 1 && markup`<ol>${links.map(([link, accepted]) => markup`<li>${link} ${accepted && '(accepted)'}</li>`)}</ol>`}
<p class="note">${report.startedAt.replace(/T(\d+:\d+).*/, ' $1 UTC')} · ${Math.round(report.durationMs / 1000)} s · seed ${report.seed} · saga-chaos ${versions.sagaChaos} · Temporal SDK ${versions.temporalSdk} · Node ${versions.node}</p></header>`;
}
