export function requireWholeNumbers(options: Record<string, number>): void {
  for (const [name, value] of Object.entries(options))
    if (!Number.isInteger(value) || value < 1) throw new RangeError(`${name} must be a whole number from 1`);
}

// No error here repeats any part of a URL: in one that is malformed, the password could be anywhere.
const ENCODE = 'Percent-encode any of / ? # @ in its password';

/** A URL with this scheme, or with its secure form. `what` ends the sentence "Expected ...". */
export function requireUrl(url: string, scheme: 'http' | 'amqp' | 'redis', what: string): URL {
  const parsed = URL.parse(url);
  // Without the slashes, a user and a password are read as a path, which a server repeats in its errors.
  if (parsed && new RegExp(`^${scheme}s?://`).test(parsed.href)) return parsed;
  throw new TypeError(`Expected ${what}, such as ${scheme}://host${/@/.test(url) ? `. ${ENCODE}` : ''}`);
}

/** A URL for `fetch`, which refuses one that holds a password, in an error that repeats it. */
export function httpUrl(url: string): URL {
  const parsed = requireUrl(url, 'http', 'an http or https URL');
  if (parsed.username || parsed.password)
    throw new TypeError(`The URL of ${parsed.host} has a user or a password. Send them in a header instead`);
  return parsed;
}

/** pg reads nearly any text as the name of a database, which the server then repeats in its error. */
export function checkConnectionString(option: string, text: string | undefined): void {
  if (!text || !text.includes('@') || /^(\/|socket:)/.test(text)) return;
  // pg allows a user with no host. A URL with no user has had its `@` cut off by a `/` or `#` in the password.
  const url = URL.parse(text.replace('@/', '@localhost/'));
  if (
    url?.href.startsWith(`${url.protocol}//`) &&
    (url.username || !`${url.pathname}${url.hash}`.includes('@'))
  )
    return;
  throw new TypeError(`${option}: expected a URL such as postgres://user:password@host/database. ${ENCODE}`);
}
