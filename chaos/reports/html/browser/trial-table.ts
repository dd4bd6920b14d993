import { listLink, readLink, trialLink, type Filter } from '../links.js';
import { markup, type Markup } from '../markup.js';
import type { PageData, TrialRow } from '../page-data.js';
import type { Terms } from '../terms.js';
import { browser, element } from './dom.js';

const PAGE = 25;

/** All that its row shows, which is what the filter matches. */
function rowText({ id, verdict, outcome, faults, invariant, why }: TrialRow): string {
  const plan = faults.map(([, text]) => text).join(', then ') || 'no fault';
  return [id, plan, verdict, outcome, invariant && `${invariant}:`, why].join(' ').toLowerCase();
}

function row({ id, verdict, outcome, faults, more, invariant, why }: TrialRow, terms: Terms): Markup {
  const plan = faults.map(
    ([kind, text], index) =>
      markup`${index > 0 && ', then '}${terms.button('fault', kind)}${text.slice(kind.length)}`,
  );
  return markup`<tr><th scope="row"><a href="${trialLink(id)}">${id}</a><div class="note">${plan.length > 0 ? plan : 'no fault'}${more && ` and ${more} more`}</div></th>
<td data-label="Verdict"><span class="badge ${verdict}">${terms.button('verdict', verdict)}</span></td>
<td data-label="Outcome">${terms.button('outcome', outcome)}</td>
<td data-label="Why">${invariant && markup`${terms.button('invariant', invariant)}: `}${why}</td></tr>`;
}

/** Returns the function that draws the page of trials that the address asks for. */
export function trialTable({ trials, sets }: PageData, terms: Terms): () => void {
  const texts = trials.map(rowText);
  const [find, select] = [element('#find'), element('#verdict')];
  let [drawn, page, pages] = ['', 1, 1];

  function current(): Filter {
    const { text, verdict, only, page } = readLink(browser.location.hash);
    return { text, verdict, only, page };
  }

  function draw(): void {
    const filter = current();
    const { text = '', verdict = '', only } = filter;
    if (find.value !== text) find.value = text;
    select.value = verdict;
    if (drawn === listLink(filter)) return;
    drawn = listLink(filter);

    const words = text.toLowerCase().split(/\s+/);
    const members = only === undefined ? undefined : new Set(sets.find(([name]) => name === only)?.[1]);
    const found = trials.filter(
      (trial, index) =>
        (members?.has(index) ?? true) &&
        (!verdict || trial.verdict === verdict) &&
        words.every((word) => texts[index]!.includes(word)),
    );
    pages = Math.max(1, Math.ceil(found.length / PAGE));
    page = Math.min(pages, Math.max(1, Math.floor(Number(filter.page)) || 1));
    const first = (page - 1) * PAGE;
    const shown = found.slice(first, first + PAGE);
    const number = (count: number): string => count.toLocaleString('en');

    element('#trials tbody').innerHTML = markup`${shown.map((trial) => row(trial, terms))}`.text;
    element('#count').textContent =
      found.length > 0
        ? `${number(first + 1)} to ${number(first + shown.length)} of ${number(found.length)}`
        : 'No trial matches';
    element('#previous').ariaDisabled = String(page === 1);
    element('#next').ariaDisabled = String(page === pages);
    element('#only').hidden = only === undefined;
    element('#only').innerHTML =
      markup`Showing only: <b>${only}</b>. <a href="${listLink({ text, verdict })}">Show the other trials too</a>`.text;
  }

  function change(to: Filter, how: 'pushState' | 'replaceState' = 'pushState'): void {
    browser.history[how]('seen', '', listLink({ ...current(), page: undefined, ...to }));
    draw();
  }
  // Back undoes a search as a whole, not letter by letter.
  find.addEventListener('input', () =>
    change({ text: find.value }, current().text ? 'replaceState' : 'pushState'),
  );
  select.addEventListener('change', () => change({ verdict: select.value }));
  element('#previous').addEventListener('click', () => page > 1 && change({ page: `${page - 1}` }));
  element('#next').addEventListener('click', () => page < pages && change({ page: `${page + 1}` }));
  return draw;
}
