import { plural } from '../../core/printable.js';
import type { Moment } from '../timeline.js';
import type { TrialDetail } from '../trial-detail.js';
import { lanesView } from './lanes.js';
import { markup, table, type Markup } from './markup.js';
import type { Terms } from './terms.js';

/** Each kind has a word or a sign, so that none is known by its colour alone. */
const SIGNS: Record<Moment['kind'], string> = {
  attempt: '▶',
  compensation: '◀',
  call: '',
  failure: '✗',
  fault: 'Fault:',
  effect: '■',
};

function faultList({ faults }: TrialDetail, terms: Terms): Markup {
  if (faults.length === 0) return markup`<p>No fault was injected.</p>`;
  const items = faults.map(({ kind, text, fired, symptom }) => {
    const seen = fired ? symptom && `Seen: ${symptom}.` : 'It did not fire in this trial.';
    return markup`<li><b>${text}</b> <span class="note">${terms.meaning('fault', kind)} ${seen}</span></li>`;
  });
  return markup`<ol class="faults" aria-label="Faults">${items}</ol>`;
}

function ledgerTable(
  { ledger, outcome }: Pick<TrialDetail, 'ledger' | 'outcome'>,
  terms: Terms,
  saga = 'saga',
): Markup {
  const ending = markup`<p>The ${saga}'s outcome was <b>${outcome}</b>. <span class="note">${terms.meaning('outcome', outcome)}</span></p>`;
  if (ledger.length === 0)
    return markup`${ending}<p class="note">What it left in the services was not read.</p>`;
  const rows = ledger.map(
    ({ name, expected, observed, differs }) =>
      markup`<tr><th scope="row">${name}</th><td data-label="Expected">${expected}</td><td data-label="Observed">${observed} ${differs && markup`<span class="badge violated">✗ differs</span>`}</td></tr>`,
  );
  return markup`${ending}${table(saga === 'saga' ? 'Ledger' : `Ledger of the ${saga}`, ['Step', 'Expected', 'Observed'], rows, 'stacked')}`;
}

function timelineTable({ moments, omitted, inferred }: TrialDetail): Markup {
  const rows = moments.map(
    ({ ms, where, kind, text }) =>
      markup`<tr class="${kind}"><td>${ms}</td><td>${where}</td><td><b>${SIGNS[kind]}</b> ${text}</td></tr>`,
  );
  if (omitted.moments > 0)
    rows.splice(
      rows.length / 2,
      0,
      markup`<tr><td colspan="3">${plural(omitted.moments, 'line')} left out here. The trial's journal has them all.</td></tr>`,
    );
  return markup`${table('Timeline', ['ms', 'Where', 'What'], rows, 'timeline')}
${!inferred && markup`<p class="note">A ledger has no times, so each of its rows is shown at the attempt that probably made it.</p>`}`;
}

/** What was seen in one trial, under headings of the given level. */
export function evidence(detail: TrialDetail, terms: Terms, level: 2 | 4, open: boolean): Markup {
  const heading = (text: string): Markup => markup`<h${level} class="part">${text}</h${level}>`;
  return markup`${heading(detail.second ? 'What the two sagas did' : 'What the saga did')}${lanesView(detail)}
${heading('The faults that were injected')}${faultList(detail, terms)}
${heading(detail.inferred ? 'What was left, as far as it was seen' : 'What was left in the services')}${ledgerTable(detail, terms)}${detail.second && ledgerTable(detail.second, terms, 'second saga')}
<details ${open && 'open'}><summary>Timeline, call by call</summary>${timelineTable(detail)}</details>`;
}
