/** Controls, line separators, and the marks that turn the direction of text. */
const UNSEEN = /[\p{Cc}\u2028-\u202e\u2066-\u2069]+/gu;

/** Text from a service or a suite must not move the cursor, start a line, or be a command to a CI runner. */
export function printable(text: string): string {
  return text
    .replace(UNSEEN, ' ')
    .replace(/^(\s*:):/, '$1 :')
    .replace(/##(?=(vso)?\[)/g, '## ');
}

/** One word of a command that the reader will paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** For HTML and XML, in text and in quoted attributes. XML has no way to write a control. */
export function markupText(text: string): string {
  return text
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(UNSEEN, ' ')
    .replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** For the middle of a line, or a table's cell. */
export function markdownText(text: string): string {
  return text.replace(UNSEEN, ' ').replace(/[\\`*_[\]<>|~&#!$@]|:(?=\/\/|\w+:)|(?<=www)\./g, '\\$&');
}

/** As in a sentence: `a, b and c`. */
export function inWords(names: string[]): string {
  return names.length > 1 ? `${names.slice(0, -1).join(', ')} and ${names.at(-1)}` : names.join('');
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
