import { createHash } from 'node:crypto';
import type { Journal } from '../../core/journal.js';
import type { Report } from '../../core/report.js';
import type { Trial } from '../../core/trial.js';
import { coverageLines, lastLine } from '../terminal.js';
import { experimentSection } from './experiment.js';
import { findingSection } from './finding.js';
import { markup, Markup, table } from './markup.js';
import { matrix } from './matrix.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';

const VERDICTS = ['violated', 'inconclusive', 'skipped', 'passed'];

const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Nothing is loaded, and nothing runs but our own script. */
const POLICY = `default-src 'none'; style-src ${hash(STYLE)}; script-src ${hash(SCRIPT)}`;

function trialList({ trials, skipped }: Report): Markup {
  const rows = [...trials, ...skipped]
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict))
    .map(({ id, verdict, outcome, reason, violations }) => [
      id,
      verdict,
      outcome,
      reason ?? violations[0]?.title ?? '',
    ]);
  return markup`<p><label>Id contains <input id="find" type="search"></label>
<label>Verdict <select id="verdict"><option value="">any</option>${VERDICTS.map((verdict) => markup`<option>${verdict}</option>`)}</select></label>
<button id="previous">Previous</button> <button id="next">Next</button> <output id="count"></output></p>
${table('Trials', ['trial', 'verdict', 'outcome', 'why'], [])}
<script id="data" type="application/json">${new Markup(JSON.stringify(rows).replaceAll('<', '\\u003c'))}</script>`;
}

/** One file that needs no network. */
export function htmlReport(report: Report, journalOf: (trial: Trial) => Journal): string {
  const { findings, experiments, trials, suites, versions, error } = report;
  const sections = Object.entries({
    Findings: findings.map((finding, index) =>
      findingSection(finding, journalOf(trials.find(({ id }) => id === finding.trial)!), index),
    ),
    Experiments: experiments.map(experimentSection),
    Coverage: (experiments.length > 0 ? [] : suites).map(
      (suite) => markup`<article><h3>${suite.name}</h3>
${matrix(
  suite.name,
  trials.filter((trial) => trial.suite === suite.name),
)}
<ul>${coverageLines(suite, report).map((line) => markup`<li>${line}</li>`)}</ul></article>`,
    ),
    Trials: [trialList(report)],
  }).filter(([, parts]) => parts.length > 0);

  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>saga-chaos: ${lastLine(report)}</title><style>${new Markup(STYLE)}</style></head>
<body><header><h1>${lastLine(report)}</h1>
<p class="note">${report.startedAt} · seed ${report.seed} · saga-chaos ${versions.sagaChaos} · Temporal SDK ${versions.temporalSdk} · Node ${versions.node}</p>
${error && markup`<p class="failure"><b>Error:</b> ${error}</p>`}
<nav>${sections.map(([title]) => markup`<a href="#${title.toLowerCase()}">${title}</a>`)}</nav></header>
<main>${sections.map(([title, parts]) => markup`<section id="${title.toLowerCase()}"><h2>${title}</h2>${parts}</section>`)}</main>
<script>${new Markup(SCRIPT)}</script></body></html>
`.text;
}
