import type { ExperimentResult, SagaSample } from '../../core/experiment.js';
import { groupBy } from '../../core/group-by.js';
import { plural } from '../../core/printable.js';
import { experimentAdvice } from '../experiment-advice.js';
import { experimentProblem, measureRows, milestones } from '../measures.js';
import { listLink, trialLink } from './links.js';
import { markup, table, type Markup } from './markup.js';
import { plot } from './plot.js';
import type { Terms } from './terms.js';
import type { TrialSets } from './trial-list.js';

const MOST_LINKS = 10;

function endings({ id, sagas }: ExperimentResult, terms: Terms, sets: TrialSets): Markup[] {
  return [...groupBy(sagas, ({ outcome }) => outcome)].map(([outcome, all]) => {
    const kept = all.flatMap(({ trial }: SagaSample) => trial ?? []);
    const count = plural(all.length, 'saga');
    const link =
      kept.length > 0 && listLink({ only: sets.add(`the sagas of ${id} that ended as ${outcome}`, kept) });
    const each = (outcome === 'completed' ? [] : kept.slice(0, MOST_LINKS)).map(
      (trial) => markup`<a href="${trialLink(trial)}">${trial.slice(id.length + 1)}</a> `,
    );
    return markup`<li>${link ? markup`<a href="${link}">${count}</a>` : count} ended as <b>${outcome}</b>.
<span class="note">${terms.meaning('outcome', outcome)} ${kept.length < all.length && `${plural(all.length - kept.length, 'saga')} cannot be opened, since the run kept no journal of them.`}</span>
${each.length > 0 && markup`<div class="links">Open ${each}${kept.length > MOST_LINKS && '…'}</div>`}</li>`;
  });
}

export function experimentCard(experiment: ExperimentResult, terms: Terms, sets: TrialSets): Markup {
  const { id, verdict, sagas, periods } = experiment;
  const rows = measureRows(experiment).map(
    ({ label, meaning, value, limit, missed }) =>
      markup`<tr><th scope="row">${label} <div class="note">${meaning}</div></th><td data-label="Measured">${value} ${missed && markup`<span class="badge violated">✗ missed</span>`}</td><td data-label="Threshold">${limit || 'none'}</td></tr>`,
  );
  const faults = periods.map(
    ({ fault, fired }) =>
      markup`<li><b>${fault}</b>, which hit ${plural(fired, 'call')}. <span class="note">${terms.meaning('fault', fault.split(' ')[0]!)}</span></li>`,
  );
  return markup`<article class="card ${verdict === 'violated' && 'finding'}"><h3><span class="badge ${verdict}">${verdict}</span> ${id}: ${plural(sagas.length, 'saga')}</h3>
${verdict !== 'passed' && markup`<p>${verdict === 'violated' ? 'It missed a threshold' : 'It could not be judged'}: <b>${experimentProblem(experiment)}</b>. ${experimentAdvice(experiment).join(' ')}</p>`}
<dl><dt>Faults</dt><dd><ol class="faults">${faults}</ol></dd>
<dt>When</dt><dd><ul aria-label="Times">${milestones(experiment).map(({ text }) => markup`<li>${text}</li>`)}</ul></dd>
<dt>Sagas</dt><dd><ul>${endings(experiment, terms, sets)}</ul></dd></dl>
<div class="plots">${plot(experiment, "Each saga's duration in ms, by when it ended", ({ startMs, endMs }) => endMs - startMs)}
${sagas.some(({ tokens }) => tokens > 0) && plot(experiment, "Each saga's tokens, by when it ended", ({ tokens }) => tokens)}</div>
<p class="note">● is a saga that completed, and ✗ one that did not. The time in which a fault was on is shaded.</p>
${table(`Measures of ${id}`, ['Measure', 'Measured', 'Threshold'], rows, 'stacked')}</article>`;
}
