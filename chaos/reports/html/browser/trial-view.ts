import type { TrialDetail } from '../../trial-detail.js';
import { commandBox, FOLDER_FIELD } from '../commands.js';
import { evidence } from '../evidence.js';
import { markup, type Markup } from '../markup.js';
import { CHUNK, type PageData } from '../page-data.js';
import type { Terms } from '../terms.js';

/** The trial's details, or why there are none. */
async function unpack({ chunks }: PageData, index: number): Promise<TrialDetail | string> {
  const chunk = chunks[Math.floor(index / CHUNK)];
  if (!chunk) return "Its timeline was left out to keep this page small. Its journal is in the run's folder.";
  const bytes = Uint8Array.from(atob(chunk), (letter) => letter.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  const details = (await new Response(text).json()) as (TrialDetail | null)[];
  return details[index % CHUNK] ?? 'Its journal could not be read when this page was written.';
}

function facts({ violations, workflowId }: TrialDetail, terms: Terms): Markup {
  const broken = violations.map(
    ({ invariant, title, expected, observed }) =>
      markup`<dt>Rule broken</dt><dd><b>${title}</b><br>Expected: ${expected}. Observed: ${observed}.<br><span class="note">${invariant}: ${terms.meaning('invariant', invariant)}</span></dd>`,
  );
  return markup`${broken}<dt>Workflow id</dt><dd><code>${workflowId}</code></dd>`;
}

/** One trial, in place of the rest of the page. `back` is the link to the table. */
export async function trialView(data: PageData, terms: Terms, id: string, back: string): Promise<Markup> {
  const top = markup`<p><a href="${back}" data-back>← All trials</a></p>`;
  const index = data.trials.findIndex((trial) => trial.id === id);
  if (index < 0) return markup`${top}<h1 tabindex="-1">This run has no trial ${id}</h1>`;

  const { verdict, why, experiment } = data.trials[index]!;
  const detail = await unpack(data, index);
  const isIn = (set: string): boolean =>
    data.sets.some(([name, rows]) => name === set && rows.includes(index));
  const questions = data.questions.map(
    ({ heading, set }, place) =>
      isIn(set) && markup`<dt>Question</dt><dd><a href="#question-${place + 1}">${heading}</a></dd>`,
  );
  const findings = data.findings.map(
    ({ heading, set }, place) =>
      isIn(set) &&
      markup`<dt>Finding</dt><dd><a href="#finding-${place + 1}">${heading}</a> <span class="note">has the cause and the fix.</span></dd>`,
  );
  const again = experiment === undefined ? 'Run it again' : 'Run its experiment again';
  return markup`${top}<h1 tabindex="-1"><span class="badge ${verdict}">${verdict}</span> ${id}</h1>
<article class="card"><dl><dt>Verdict</dt><dd>${terms.meaning('verdict', verdict)}</dd>
${verdict !== 'violated' && why && markup`<dt>Why</dt><dd>${why}</dd>`}${findings}${questions}${typeof detail !== 'string' && facts(detail, terms)}
<dt>${again}</dt><dd>${commandBox('replay', again, id)}</dd><dt>Temporal UI</dt><dd>${commandBox('inspect', 'Temporal UI', id)}</dd></dl>${FOLDER_FIELD}
${typeof detail === 'string' ? markup`<p>${detail}</p>` : evidence(detail, terms, 2, true)}</article>`;
}
