/** Anything shorter is no credential, and may well be a word of the text. */
const SHORTEST_SECRET = 8;

/** Later sets replace earlier ones. The error of `Headers` itself would repeat the value. */
export function headersOf(...sets: (Record<string, string> | undefined)[]): Headers {
  const headers = new Headers();
  for (const [name, value] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    try {
      headers.set(name, value);
    } catch {
      throw new TypeError(`The header "${name}" has a character that HTTP does not allow`);
    }
  }
  return headers;
}

/** The text without the credentials. A server may quote one without its scheme, such as `Bearer`. */
export function masked(text: string, credentials: string[]): string {
  return credentials
    .flatMap((value) => value.split(/\s+/))
    .filter((word) => word.length >= SHORTEST_SECRET)
    .reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}
