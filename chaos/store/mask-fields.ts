// Finds credentials by the name before them: `password=x`, `"apiKey": "x"`, `token: 'x'`, `X-Api-Key: x`.
import { isTrialIdentity, looksSecret, namesSecret, suggestsSecret } from '../core/secret-names.js';

/** How a secret's name can end. Searching for that, and then looking back, keeps the search linear. */
export const NAME_END =
  'pass(?:word|wd|phrase)?|pwd|secret|token|key|auth(?:orization)?|cookie|credentials?|sig(?:nature)?';
/** Spaces, and the colours of `util.inspect`. */
const GAP = String.raw`(?:[ \t]|\x1b\[\d\dm){0,8}`;
const QUOTE = String.raw`\\{0,15}["'\x60]`;
const FIELD = new RegExp(
  String.raw`(${NAME_END})(${QUOTE})?(${GAP}(?:=>|=(?!=)|:)${GAP})(?:(?:\[\s{0,40})?(${QUOTE}))?`,
  'gi',
);
const NAME_BEFORE = /(?<=([\w-]{0,48}))/y;

const SCHEME = /^(?:Bearer|Basic|Digest|Token|ApiKey|Bot) +/i;
// Not `\s`, which would stop in the middle of a UTF-8 character that is read as Latin-1.
const BARE = /(?:(?:Bearer|Basic|Token|ApiKey|Bot) )?[^ \t\r\n"'\\;&]*/iy;
const COOKIES = /[\w.-]{1,64}=[^\r\n"'\\]*/y;
const NUMBER = /\d+(?![\w.])/y;
/** What follows a JSON string. A quote before it closes a text such as "Enter password: ", and opens nothing. */
const AFTER_STRING = /\s{0,40}(?:[,:]\s{0,40}(?:["\\\d[{-]|true|false|null)|[}\]]{1,40}(?:[\s,"\\]|$)|$)/y;
const NO_VALUE = /^(?:true|false|null|undefined|)$/;

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

/** Digits become nines, so that a number in JSON is still one. */
export const maskOf = (secret: string): string => (/^\d+$/.test(secret) ? '9' : '*').repeat(secret.length);

/** The value of a field that is known to be secret. An authorization's scheme stays. */
export function maskValue(value: string): string {
  const scheme = SCHEME.exec(value)?.[0] ?? '';
  const secret = value.slice(scheme.length);
  return isTrialIdentity(secret) ? value : scheme + maskOf(secret);
}

/** Each layer of JSON around a string doubles its backslashes, and adds one before a quote. */
function quotedValue(text: string, start: number, quote: string): string {
  const depth = quote.length - 1;
  let slashes = 0;
  let index = start;
  for (; index < text.length && text[index] !== '\n'; index++) {
    const char = text[index];
    if (char === quote.at(-1) && slashes % (2 * depth + 2) === depth) return text.slice(start, index - depth);
    // The value was cut short, and the string around it ends here.
    const outer = char === '"' && (!quote.endsWith('"') || slashes % (depth + 1) !== depth);
    if (outer && matchAt(AFTER_STRING, text, index + 1)) return text.slice(start, index - slashes);
    slashes = char === '\\' ? slashes + 1 : 0;
  }
  return text.slice(start, index);
}

/** Without the punctuation of the sentence or the list that it is in. */
function bareValue(text: string, start: number): string {
  const value = matchAt(BARE, text, start)![0];
  return value.slice(0, value.length - (/[,)\]}]*$/.exec(value.slice(-4))?.[0].length ?? 0));
}

/** The credential that follows a match of `FIELD`, if one does. */
function secretAfter(field: RegExpExecArray, text: string): string | undefined {
  const [whole, ending, nameQuote, separator, quote] = field;
  const start = field.index + whole.length;
  const lead = matchAt(NAME_BEFORE, text, field.index)![1]!;
  const before = text[field.index - lead.length - 1];
  // In escaped text, a line's first word follows the `n` of `\n`.
  const name = (before === '\\' ? lead.slice(1) : lead) + ending!;

  if (!namesSecret(name)) {
    const inQuery = (before === '?' || before === '&') && separator === '=' && !quote;
    const value = inQuery && suggestsSecret(name) ? bareValue(text, start) : '';
    return looksSecret(value, 20) ? value : undefined;
  }
  if (quote) {
    const closes = quote !== nameQuote && quote.endsWith('"') && matchAt(AFTER_STRING, text, start);
    return closes ? undefined : quotedValue(text, start, quote);
  }
  const cookies = /cookie/i.test(ending!) ? matchAt(COOKIES, text, start)?.[0] : undefined;
  const value = nameQuote ? (matchAt(NUMBER, text, start)?.[0] ?? '') : (cookies ?? bareValue(text, start));
  const isCount = /token/i.test(ending!) && /^\d{1,9}$/.test(value);
  if (isCount || NO_VALUE.test(value)) return undefined;
  if (nameQuote || cookies || separator === '=' || SCHEME.test(value)) return value;
  // Prose has colons too, as in "refreshToken: timed out", and a trial's id has them with no space.
  return separator !== ':' && looksSecret(value, 20) ? value : undefined;
}

export function maskFields(text: string): string {
  let masked = '';
  for (let from = 0, field; (field = matchAt(FIELD, text, from));) {
    const start = field.index + field[0].length;
    const secret = secretAfter(field, text);
    if (secret) masked += text.slice(masked.length, start) + maskValue(secret);
    from = start + (secret?.length ?? 0);
  }
  return masked + text.slice(masked.length);
}
