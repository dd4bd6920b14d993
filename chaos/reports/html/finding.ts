import { commandsFor } from '../../core/commands.js';
import type { Finding } from '../../core/finding.js';
import type { Journal } from '../../core/journal.js';
import { findingRows } from '../finding-rows.js';
import { ledgerRows } from '../ledger.js';
import { EVENTS, LEDGER, timeline, type Moment } from '../timeline.js';
import { markup, table, type Markup } from './markup.js';

const MOST_MOMENTS = 1000;
const LONGEST_TEXT = 300;

/** Each kind has a word or a sign, so that none is known by its colour alone. */
const SIGNS: Record<Moment['kind'], string> = {
  attempt: '▶',
  compensation: '◀ undo:',
  call: '·',
  failure: '✗',
  fault: 'FAULT',
  effect: '■',
};

function timelineTable(journal: Journal): Markup {
  const all = timeline(journal);
  const moments = all.slice(0, MOST_MOMENTS);
  const acting = moments.filter(({ kind }) => kind === 'attempt' || kind === 'compensation');
  const rank = (lane: string): number => [EVENTS, LEDGER].indexOf(lane);
  const lanes = [...new Set([...acting, ...moments].map(({ lane }) => lane))].sort(
    (a, b) => rank(a) - rank(b),
  );
  const rows = moments.map(({ ms, lane, kind, text }) => {
    const cell = markup`<span class="${kind}"><b>${SIGNS[kind]}</b> ${text.slice(0, LONGEST_TEXT)}</span>`;
    return markup`<tr><th scope="row">${ms}</th>${lanes.map((each) => markup`<td>${each === lane && cell}</td>`)}</tr>`;
  });
  return markup`${table('Timeline', ['ms', ...lanes], rows, 'timeline')}
<p class="note">A ledger has no times, so each row is shown at the attempt that probably made it.
${all.length > moments.length && `${all.length - moments.length} later moments are only in the journal.`}</p>`;
}

function ledgerTable(journal: Journal): Markup {
  const rows = ledgerRows(journal).map(
    ({ name, expected, observed, differs }) =>
      markup`<tr><th scope="row">${name}</th><td>${expected}</td><td>${observed}</td><td>${differs && markup`<span class="failure"><b>✗</b> differs</span>`}</td></tr>`,
  );
  if (rows.length === 0) return markup`<p>The saga never came to rest, so its ledgers were not read.</p>`;
  return table('Ledger', [`for a saga that ended ${journal.outcome}`, 'expected', 'observed', ''], rows);
}

export function findingSection(finding: Finding, journal: Journal, index: number): Markup {
  const commands = new Map(Object.entries(commandsFor()(finding.trial)));
  const command = (label: string, text: string): Markup =>
    markup`<code data-command="${commands.get(label)}">${text}</code> <button aria-label="Copy the ${label} command">Copy</button>`;
  const row = ([label, text]: [string, string]): Markup =>
    markup`<dt>${label}</dt><dd>${commands.has(label) ? command(label, text) : text}</dd>`;
  return markup`<article id="finding-${index + 1}">
<h3>${finding.accepted ? 'Accepted:' : '✗'} ${finding.suite}: ${finding.title}</h3>
<dl>${findingRows(finding).map(row)}</dl>
<h4>${journal.repeated ? 'Effects, inferred from what ran' : 'Ledger'}</h4>${ledgerTable(journal)}
<details ${index < 3 && 'open'}><summary>Timeline</summary>${timelineTable(journal)}</details>
</article>`;
}
