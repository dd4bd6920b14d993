export function requireWholeNumbers(options: Record<string, number>): void {
  for (const [name, value] of Object.entries(options))
    if (!Number.isInteger(value) || value < 1) throw new RangeError(`${name} must be a whole number from 1`);
}

/** The error leaves out what follows the scheme, which may hold a password. */
export function httpUrl(url: string): URL {
  const parsed = URL.parse(url);
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed;
  throw new TypeError(`Expected an http or https URL, not "${url.replace(/\/\/.*/s, '//...')}"`);
}
