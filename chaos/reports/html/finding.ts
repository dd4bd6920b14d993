import type { Finding } from '../../core/finding.js';
import { plural } from '../../core/printable.js';
import { findingHeading, findingText, type FindingRow } from '../finding-text.js';
import type { TrialDetail } from '../trial-detail.js';
import { commandBox, FOLDER_FIELD } from './commands.js';
import { evidence } from './evidence.js';
import { listLink, trialLink } from './links.js';
import { markup, type Markup } from './markup.js';
import type { Terms } from './terms.js';

/** The name of the set of trials that show a finding. */
export const findingSet = ({ id }: Finding): string => `the finding ${id}`;

function content(finding: Finding, { key, label, lines }: FindingRow): Markup {
  const text = lines[0]!;
  switch (key) {
    case 'story':
      return markup`<ol>${lines.map((line) => markup`<li>${line}</li>`)}</ol>`;
    case 'source':
      return markup`${lines.map((line) => (/:\d+$/.test(line) ? markup`<div><code>${line}</code></div>` : markup`<div>${line}</div>`))}`;
    case 'id':
      return markup`<div><code>${text}</code></div>`;
    case 'replay':
    case 'inspect':
      return commandBox(key, label, finding.trial, text);
    case 'seen': {
      const count = plural(finding.trials.length, 'trial');
      return markup`<a href="${listLink({ only: findingSet(finding) })}">${count}</a>${text.startsWith(count) ? text.slice(count.length) : `. ${text}`}
<a href="${trialLink(finding.trial)}">Open the trial shown here</a>.`;
    }
    default:
      return markup`${lines.map((line) => markup`<div>${line}</div>`)}`;
  }
}

export function findingLink(finding: Finding, index: number): Markup {
  return markup`<a href="#finding-${index + 1}">${findingHeading(finding)}</a>`;
}

/** `detail` is absent if its trial's journal could not be read. */
export function findingCard(
  finding: Finding,
  index: number,
  detail: TrialDetail | undefined,
  terms: Terms,
): Markup {
  const rows = findingText(finding).map(
    (row) => markup`<dt>${row.label}</dt><dd class="row-${row.key}">${content(finding, row)}</dd>`,
  );
  return markup`<article id="finding-${index + 1}" class="card ${finding.accepted ? 'accepted' : 'finding'}">
<h3>${finding.accepted ? markup`<span class="badge">Accepted</span>` : markup`<span class="mark" aria-hidden="true">✗</span>`} ${findingHeading(finding)}</h3>
<dl>${rows}</dl>${FOLDER_FIELD}
${detail ? evidence(detail, terms, 4, false) : markup`<p class="note">The journal of its trial could not be read.</p>`}</article>`;
}
