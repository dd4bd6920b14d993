// The page's script. It runs in the browser: see ../script.ts for what it may import.
import { listLink, readLink, trialLink } from '../links.js';
import type { PageData } from '../page-data.js';
import { Terms } from '../terms.js';
import { browser, element, elements } from './dom.js';
import { watchCommands } from './run-folder.js';
import { trialTable } from './trial-table.js';
import { trialView } from './trial-view.js';

const { document, history, location } = browser;
const data = JSON.parse(element('#data').textContent) as PageData;
const terms = new Terms(data.definitions);
const drawTable = trialTable(data, terms);
const writeCommands = watchCommands(data.folder);
const [overview, opened] = [element('#overview'), element('#opened')];

let lastOpened: string | undefined;
/** The table's address, with its filter, at the latest click in the overview. */
let left: string | undefined;

/** Set if the open trial was reached from the overview. It is kept in the browser's history, to outlast a reload. */
const cameFrom = (): string | undefined => (history.state as { from?: string } | null)?.from;

async function openTrial(id: string): Promise<void> {
  const { hash } = location;
  if (history.state === null) history.replaceState({ from: opened.hidden ? left : undefined }, '');
  const view = await trialView(data, terms, id, cameFrom() ?? '#trials');
  if (location.hash !== hash) return;
  opened.innerHTML = view.text;
  [overview.hidden, opened.hidden, lastOpened] = [true, false, id];
  writeCommands();
  browser.scrollTo(0, 0);
  element('#opened h1').focus({ preventScroll: true });
}

function openOverview(section: string): void {
  [overview.hidden, opened.hidden, opened.innerHTML] = [false, true, ''];
  drawTable();
  // An address that has been here before is one that Back led to, and the browser restores its place.
  const target = history.state === null && document.getElementById(section);
  history.replaceState('seen', '');
  if (target) {
    target.scrollIntoView();
    target.querySelector('h2')?.focus({ preventScroll: true });
  }
  if (lastOpened !== undefined && (!target || section === 'trials')) {
    const link = trialLink(lastOpened);
    elements('#trials tbody a')
      .find((each) => each.getAttribute('href') === link)
      ?.focus({ preventScroll: true });
  }
  lastOpened = undefined;
}

function show(): void {
  const { section, id } = readLink(location.hash);
  if (id === undefined) openOverview(section);
  else void openTrial(id);
}

// Before a link is followed, the address still has the filter to come back to.
overview.addEventListener('click', ({ target }) => {
  const { text, verdict, only, page } = readLink(location.hash);
  left = listLink({ text, verdict, only, page });
  // A link to the address that the page already has would do nothing, wherever the reader has scrolled to.
  if (target.closest('a')?.getAttribute('href') === left) element('#trials').scrollIntoView();
});
// Only going back has the browser restore the reader's place.
opened.addEventListener('click', (event) => {
  if (!event.target.closest('[data-back]') || cameFrom() === undefined) return;
  event.preventDefault();
  history.back();
});
browser.addEventListener('popstate', show);
show();
