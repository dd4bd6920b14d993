// Which names say that their value is a credential. Each is matched as lower-case words with spaces between.
import { parseJson } from './parse-json.js';

const SECRET = String.raw`pass(word|wd|phrase)|secret|token|authorization|cookie|credentials?|apikey|\b(pass|pwd|auth)`;
const KEY_KINDS =
  'access|account|admin|api|app|auth|client|encryption|functions|license|master|private|role|secret|service|session|signing|subscription';

const ENDS_IN_SECRET = new RegExp(`(${SECRET}|(${KEY_KINDS}) ?key)$`);
const HAS_SECRET = new RegExp(String.raw`(${SECRET}|\b(key|sig|signature))\b`);
/** Keys and tokens that identify a request or a place, which a reader has to be able to compare. */
const IDENTIFIES =
  /idempoten|\b(cache|continuation|dedup\w*|fencing|next|page|partition|public|request|routing|sort) (key|token)\b/;
const ABOUT_A_SECRET = / (dir|endpoint|file|header|host|id|method|mode|name|path|sock|type|uri|url|user)$/;

const wordsOf = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase();

/** Sure enough to mask any value, as of `client_secret`, `accessToken` or `x-goog-api-key`. */
export function namesSecret(name: string): boolean {
  const words = wordsOf(name);
  return ENDS_IN_SECRET.test(words) && !IDENTIFIES.test(words);
}

/** Enough to mask a value that also looks like a credential, as of `STRIPE_KEY` or `SECRET_KEY_BASE`. */
export function suggestsSecret(name: string): boolean {
  const words = wordsOf(name);
  return (
    namesSecret(name) || (HAS_SECRET.test(words) && !IDENTIFIES.test(words) && !ABOUT_A_SECRET.test(words))
  );
}

const PLAIN = /^([a-z _.-]*([A-Z][a-z]{2}[a-z _.-]*)*|[A-Z _.-]*|[\d.:]*)$/;

export const isTrialIdentity = (value: string): boolean => /^t[0-9a-f]{12}$/.test(value);

/** Words and numbers also turn up in ordinary text, so they count only from `plainLength` characters. */
export function looksSecret(value: string, plainLength: number): boolean {
  return (
    !isTrialIdentity(value) && (value.length >= plainLength || (value.length >= 7 && !PLAIN.test(value)))
  );
}

/** Of a JSON document, such as a service account, only the secret fields. Of a PEM file, each line. */
function partsOf(value: string): string[] {
  const document = parseJson(value);
  if (typeof document !== 'object' || document === null) return value.split(/\r?\n/);
  return Object.entries(document).flatMap(([name, inner]) => {
    if (typeof inner === 'object') return partsOf(JSON.stringify(inner));
    return Array.isArray(document) || suggestsSecret(name) ? partsOf(String(inner)) : [];
  });
}

/** The credentials among environment variables. Of one that is a path or a URL, the last segment is one too. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env)
    .filter(([name]) => name !== 'PWD' && suggestsSecret(name))
    .flatMap(([, value = '']) => partsOf(value))
    .flatMap((value) => [value, /^\S*\/([^/\s]+)$/.exec(value)?.[1] ?? []].flat())
    .map((value) => value.trim())
    .filter((value) => looksSecret(value, 12));
}
