import { createHash } from 'node:crypto';
import type { Journal } from '../../core/journal.js';
import { plural } from '../../core/printable.js';
import type { Report } from '../../core/report.js';
import type { Trial } from '../../core/trial.js';
import { findingHeading } from '../finding-text.js';
import { PointCoverage } from '../point-coverage.js';
import { questionHeading } from '../question-text.js';
import { lastLine } from '../terminal.js';
import { trialDetail, type TrialDetail } from '../trial-detail.js';
import { coverageCard } from './coverage.js';
import { experimentCard } from './experiment.js';
import { findingCard, findingSet } from './finding.js';
import { definitionsFor, glossarySection } from './glossary.js';
import { markup, Markup } from './markup.js';
import { packDetails } from './pack-details.js';
import { CHUNK, type PageData } from './page-data.js';
import { questionCard, questionSet } from './question.js';
import { pageScript } from './script.js';
import { STYLE } from './style.js';
import { summary } from './summary.js';
import { Terms } from './terms.js';
import { trialList, trialRow, TrialSets, worstFirst } from './trial-list.js';

const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** One file that needs no network. `folder` is where it is written. */
export function htmlReport(report: Report, journalOf: (trial: Trial) => Journal, folder?: string): string {
  const { findings, questions, experiments, suites } = report;
  const trials = worstFirst([...report.trials, ...report.skipped]);
  const terms = new Terms(definitionsFor(report));
  const sets = new TrialSets(trials);
  const coverages = new Map(suites.map((suite) => [suite.name, new PointCoverage(suite)]));

  /** Each journal is read for its points as well. One that is damaged must not cost the reader the page. */
  function detailOf(trial?: Trial): TrialDetail | undefined {
    try {
      const journal = journalOf(trial!);
      coverages.get(trial!.suite)?.see(journal);
      return trialDetail(trial!, journal, findings);
    } catch {
      return undefined;
    }
  }
  // The clean trials go first, which puts the points in the saga's own order.
  trials.filter(({ plan, experiment }) => plan.faults.length === 0 && !experiment).forEach(detailOf);
  const chunks = packDetails(trials, detailOf);
  const omitted = trials.length - CHUNK * chunks.length;

  const sections = Object.entries({
    Findings: findings.map((finding, index) =>
      findingCard(finding, index, detailOf(trials.find(({ id }) => id === finding.trial)), terms),
    ),
    Questions: questions.map(questionCard),
    Experiments: experiments.map((experiment) => experimentCard(experiment, terms, sets)),
    Trials: [
      markup`${omitted > 0 && markup`<p class="note">To keep this page small, the timelines of the last ${plural(omitted, 'trial')} in the table are left out. Their journals are in the run's folder.</p>`}${trialList(terms)}`,
    ],
    Coverage: suites.map((suite) => {
      const own = trials.filter((trial) => trial.suite === suite.name);
      const points = own.some(({ experiment }) => experiment) ? [] : coverages.get(suite.name)!.rows(own);
      return coverageCard(suite, points, report, terms, sets);
    }),
    Glossary: [glossarySection(terms)],
  }).filter(([, parts]) => parts.length > 0);

  const data: PageData = {
    folder,
    definitions: terms.definitions,
    trials: trials.map(trialRow),
    findings: findings.map((each) => ({
      heading: findingHeading(each),
      set: sets.add(findingSet(each), each.trials),
    })),
    questions: questions.map((each) => ({
      heading: questionHeading(each),
      set: sets.add(questionSet(each), each.trials),
    })),
    sets: sets.entries,
    chunks,
  };
  const script = pageScript();
  // Nothing is loaded, and nothing runs but our own script.
  const policy = `default-src 'none'; style-src ${hash(STYLE)}; script-src ${hash(script)}`;

  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>saga-chaos: ${lastLine(report)}</title><style>${new Markup(STYLE)}</style></head>
<body><nav aria-label="Sections"><b>saga-chaos</b>${sections.map(([title]) => markup`<a href="#${title.toLowerCase()}">${title}</a>`)}</nav>
<main><div id="overview">${summary(report, terms)}
${sections.map(([title, parts]) => markup`<section id="${title.toLowerCase()}"><h2 tabindex="-1">${title}</h2>${parts}</section>`)}</div>
<div id="opened" hidden></div>${terms.popovers()}<span id="said" role="status"></span></main>
<script id="data" type="application/json">${new Markup(JSON.stringify(data).replaceAll('<', '\\u003c'))}</script>
<script>${new Markup(script)}</script></body></html>
`.text;
}
