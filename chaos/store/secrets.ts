const MOST_SECRETS = 2000;

const URL_PASSWORD = /(:\/\/[\w.%~+-]*:)([\w.%~+!$&'()*,;=:^|#?-]+)(?=@)/g;
/** Nothing marks their ends, so in binary data they could swallow what follows. */
const OPEN_ENDED = /(Bearer |authorization\W{1,8}Basic |password='?)([^\s"'\\;&]+)/gi;

const stars = (text: string): string => '*'.repeat(text.length);
const afterLead = (_: string, lead: string, secret: string): string => lead + stars(secret);

/** Fields of journals and reports that name things. Plans are made of these, so a mask would keep them from firing. */
const NAMES = new Set(
  'activity baseline call causedBy follows id left name namespace reads source step steps suite trial workflowId'.split(
    ' ',
  ),
);

/** Words, and the trial's identity, turn up in stand-ins' tokens, and have to stay readable. */
function looksSecret(part: string): boolean {
  return part.length >= (/\d/.test(part) ? 10 : 24) && !/^t[0-9a-f]{12}$/.test(part);
}

/** Masks credentials. A mask is as long as what it hides, so that encoded data keeps its structure. */
export class Secrets {
  /** Each with its mask. */
  private readonly known = new Map<string, string>();

  /** Takes a header's value apart, as in `Bearer abc` or `a=1; b=2`. */
  readonly add = (header: string): void => {
    for (const part of [...header.split(/[\s;,]+/), ...header.split(/[^\w.~+/%-]+/)])
      if (looksSecret(part)) this.learn(part, stars(part));
  };

  readonly mask = (text: string): string =>
    this.maskKnown(
      text.replace(OPEN_ENDED, (found: string, lead: string, secret: string) =>
        this.learn(found, lead + stars(secret)),
      ),
    );

  /** Only what is delimited, or has been seen in text. */
  readonly maskBytes = (bytes: Uint8Array): Buffer =>
    Buffer.from(this.maskKnown(Buffer.from(bytes).toString('latin1')), 'latin1');

  /** A copy of JSON data, with every string masked before an encoding can disguise it. */
  masked<T>(data: T): T {
    const visit = (value: unknown): unknown => {
      if (typeof value === 'string') return this.mask(value);
      if (typeof value !== 'object' || value === null) return value;
      if (Array.isArray(value)) return value.map(visit);
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [key, NAMES.has(key) ? inner : visit(inner)]),
      );
    };
    return visit(data) as T;
  }

  private learn(secret: string, mask: string): string {
    if (this.known.size < MOST_SECRETS) this.known.set(secret, mask);
    return mask;
  }

  private maskKnown(text: string): string {
    // The longest first, since one may begin another.
    const found = [...this.known.keys()]
      .filter((secret) => text.includes(secret))
      .sort((a, b) => b.length - a.length);
    for (const secret of found) text = text.replaceAll(secret, () => this.known.get(secret)!);
    return text.replace(URL_PASSWORD, afterLead);
  }
}
