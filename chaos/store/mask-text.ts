// Masks the credentials that a text gives away by their form.
import { looksRandom, WEB_URL } from '../core/path-secrets.js';
import { looksSecret } from '../core/secret-names.js';
import { maskFields, maskOf, maskValue, NAME_END } from './mask-fields.js';

const HINT = new RegExp(`${NAME_END}|:\\\\?/|%3A|%253A|bearer|basic|eyJ`, 'i');

const BEARER = /\bBearer +(?!(?:tokens?|auth[a-z]*|scheme)(?![\w-])|realm=|error=)[^ \t\r\n"'\\;&,]+/gi;
const BASIC = /(\bBasic +)([\w+/]{4}[\w+/]*={0,2})/gi;
/** From the scheme to the end of the URL, or to the next URL of a list. */
const URL_REST = /:\/\/(?<=(https?|wss?)?:\/\/)((?:(?!:\/\/)[^ \t\r\n"\\]){1,1024})/gi;
/** Without the punctuation of the sentence that it ends. */
const SEGMENT = /(?<=\/)[\w.~%:@+=-]{0,2047}[\w=-]/g;
const PERCENT_ENCODED = /%(?:25)?(?:3A|3D|20)/i;
const BASE64_JSON = /\beyJ[A-Za-z\d+/]+={0,2}/g;

/** A cheap test, which a text passes if `maskText` could change it. */
export const mayHoldSecret = (text: string): boolean => HINT.test(text);

/** `Basic` is also a word, so its value has to decode to a user and a password. */
export function basicPassword(encoded: string): string | undefined {
  return /^[ -9;-~]*:(\P{Cc}*)$/u.exec(Buffer.from(encoded.slice(0, 1024), 'base64').toString())?.[1];
}

/** `rest` follows `://`. A password that was not encoded may hold any of `/@?#:`, so the last `@` ends it. */
function maskUrl(rest: string, isWeb: boolean): string {
  const first = rest.indexOf('@');
  if (first < 0 || (isWeb && /^[^:/]*:\d+[/?#]/.test(rest))) return rest;
  // An `@` that begins a part of the path, or is in the query, comes after the host.
  const beyond = rest.slice(first).search(/\/@|\?\w+=/);
  const userInfo = rest.slice(0, rest.lastIndexOf('@', beyond < 0 ? rest.length : first + beyond));
  const user = /^[^:/[]*:/.exec(userInfo)?.[0];
  const isToken = /^[\w-]{20,}$/.test(userInfo) && looksSecret(userInfo, 32);
  if (user === undefined && !isToken) return rest;
  return (user ?? '') + maskOf(userInfo.slice(user?.length)) + rest.slice(userInfo.length);
}

/** A client's error has a URL's path in several places, and not all of them have the scheme. */
function maskPaths(text: string): string {
  const segments = [...text.matchAll(WEB_URL)].flatMap(([, path]) => path!.match(SEGMENT) ?? []);
  const secrets = new Set([...new Set(segments)].filter(looksRandom));
  if (secrets.size === 0) return text;
  return text.replace(SEGMENT, (segment) => (secrets.has(segment) ? maskOf(segment) : segment));
}

/** Masks what `encoded` stands for, and puts each character's mask in the place of its escape. */
function maskPercentEncoded(encoded: string, depth: number): string {
  const decode = (piece: string): string =>
    piece.length === 1 ? piece : String.fromCharCode(parseInt(piece.slice(1), 16));
  const decoded = encoded.replace(/%[\da-f]{2}/gi, decode);
  const masked = maskText(decoded, depth);
  if (masked === decoded) return encoded;
  let index = 0;
  return encoded.replace(/%[\da-f]{2}|./gi, (piece) => {
    const char = masked[index++]!;
    return char === decode(piece) ? piece : char.repeat(piece.length);
  });
}

function maskBase64(encoded: string, depth: number): string {
  const decoded = Buffer.from(encoded, 'base64').toString('latin1');
  const masked = maskText(decoded, depth);
  return masked === decoded ? encoded : btoa(masked).padEnd(encoded.length, '=').slice(0, encoded.length);
}

/** `depth` is how many layers of encoding it looks under. */
export function maskText(text: string, depth = 2): string {
  if (!mayHoldSecret(text)) return text;
  // URLs come first, since a user may be named like a field, as in `https://x-access-token:abc@host`.
  const urls = text.replace(
    URL_REST,
    (_, web: string | undefined, rest: string) => `://${maskUrl(rest, web !== undefined)}`,
  );
  const masked = maskFields(maskPaths(urls))
    .replace(BEARER, maskValue)
    .replace(BASIC, (found, lead: string, value: string) =>
      basicPassword(value) === undefined ? found : lead + maskOf(value),
    );
  if (depth === 0) return masked;
  const plain = masked.replace(BASE64_JSON, (encoded) => maskBase64(encoded, depth - 1));
  if (!PERCENT_ENCODED.test(plain)) return plain;
  return plain.replace(/[\w.~%+!*()/-]+/g, (word) =>
    PERCENT_ENCODED.test(word) ? maskPercentEncoded(word, depth - 1) : word,
  );
}
