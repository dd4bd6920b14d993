import { markup, type Markup } from './markup.js';

/** The page's script writes the command anew, for the folder that the run is in now. */
export function commandBox(
  name: 'replay' | 'inspect' | 'accept',
  label: string,
  id: string,
  text = '',
): Markup {
  return markup`<span class="command"><code data-command="${name}" data-id="${encodeURIComponent(id.replace(/\p{Cs}/gu, '\ufffd'))}">${text}</code><button data-copy aria-label="Copy the command: ${label}">Copy</button></span>`;
}

/** The script shows it where the page's address does not say where the run is. */
export const FOLDER_FIELD = markup`<div class="folder" hidden><label>Run folder <input data-folder autocomplete="off" spellcheck="false"></label>
<p class="note">The commands need the run's whole folder. If you have downloaded or moved it, type its path here. Run them from your project's folder.</p></div>`;
