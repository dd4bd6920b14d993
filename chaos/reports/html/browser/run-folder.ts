import { acceptCommand, commandsFor } from '../../../core/commands.js';
import { browser, element, elements, type PageElement } from './dom.js';

/** The folder that the page was opened from, if it is on this machine and has the name that a run gives it. */
function ownFolder(): string | undefined {
  const { protocol, host, pathname } = browser.location;
  if (protocol !== 'file:' || !pathname.endsWith('/report.html')) return undefined;
  // A browser leaves a percent sign as it is where that starts no escape.
  const path = decodeURIComponent(
    pathname.slice(0, -'/report.html'.length).replace(/%(?![\da-f]{2})/gi, '%25'),
  );
  return host ? `//${host}${path}` : path.replace(/^\/(?=[a-z]:)/i, '') || '/';
}

async function copy(button: PageElement): Promise<void> {
  const code = button.previousElementSibling;
  try {
    await browser.navigator.clipboard!.writeText(code.textContent);
    button.textContent = element('#said').textContent = 'Copied';
  } catch {
    browser.getSelection().selectAllChildren(code);
    button.textContent = element('#said').textContent = 'Selected: press Ctrl+C';
  }
  setTimeout(() => ([button.textContent, element('#said').textContent] = ['Copy', '']), 3000);
}

/** Keeps the page's commands pointed at the run. Returns the function to call when there are new ones. */
export function watchCommands(writtenTo = ''): () => void {
  const own = ownFolder();
  let folder = own ?? writtenTo;

  function write(): void {
    for (const code of elements('[data-command]')) {
      const [id, run] = [decodeURIComponent(code.dataset.id!), folder || undefined];
      const commands = { ...commandsFor(run)(id), accept: acceptCommand(id, run) };
      code.textContent = commands[code.dataset.command as keyof typeof commands];
    }
    for (const field of elements('.folder')) field.hidden = own !== undefined;
    for (const input of elements('[data-folder]')) if (input.value !== folder) input.value = folder;
  }

  browser.document.addEventListener('input', ({ target }) => {
    if (!target.closest('[data-folder]')) return;
    folder = target.value;
    write();
  });
  browser.document.addEventListener('click', ({ target }) => {
    if (target.closest('[data-copy]')) void copy(target);
  });
  write();
  return write;
}
