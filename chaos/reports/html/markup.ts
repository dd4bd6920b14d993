import { markupText } from '../../core/printable.js';

/** HTML that is safe as it is. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | undefined | Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (Array.isArray(part)) return part.map(render).join('');
  return part === false || part === undefined ? '' : markupText(String(part));
}

/** Whatever is put into the template stays text, unless it is `Markup`. Attributes have to be quoted. */
export function markup(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, index) => text + render(parts[index])).join(''));
}

/** A table that a keyboard can scroll. */
export function table(label: string, heads: Part[], rows: Markup[], kind = ''): Markup {
  return markup`<div class="scroll" tabindex="0" role="region" aria-label="${label}"><table class="${kind}">
<thead><tr>${heads.map((head) => markup`<th scope="col"><span>${head}</span></th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div>`;
}
