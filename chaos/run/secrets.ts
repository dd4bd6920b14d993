/** The headers that carry credentials. */
export const SECRET_NAME = /authorization|cookie|token|secret|password|api-?key/i;
export const MOST_SECRETS = 1000;
/** A shorter value is as likely to be an ordinary word. */
const SHORTEST = 10;

const URL_PASSWORD = /(:\/\/[\w.%~+-]*:)([\w.%~+!$&'()*,;=:-]+)(?=@)/g;
/** Nothing marks their ends, so in binary data they could swallow what follows. */
const OPEN_ENDED = /(\bBearer |\bauthorization\W{1,6}Basic |\b(?:password|pwd)=)([\w.~+/=%!-]+)/gi;

const stars = (text: string): string => '*'.repeat(text.length);
const afterLead = (_: string, lead: string, secret: string): string => lead + stars(secret);

/** Masks credentials. A mask is as long as what it hides, so that encoded data keeps its structure. */
export class Secrets {
  private readonly values = new Set<string>();

  /** Takes a header's value apart, as in `Bearer abc` or `a=1; b=2`. */
  readonly add = (header: string): void => {
    // A stand-in's token may be made of the trial's identity, which has to stay readable.
    for (const part of header.match(/[\w.~+/%-]+/g) ?? [])
      if (part.length >= SHORTEST && !/^t[0-9a-f]{12}$/.test(part) && this.values.size < MOST_SECRETS)
        this.values.add(part);
  };

  readonly mask = (text: string): string => this.maskExactly(text).replace(OPEN_ENDED, afterLead);

  readonly maskBytes = (bytes: Uint8Array): Buffer =>
    Buffer.from(this.maskExactly(Buffer.from(bytes).toString('latin1')), 'latin1');

  private maskExactly(text: string): string {
    for (const value of this.values) text = text.replaceAll(value, stars);
    return text.replace(URL_PASSWORD, afterLead);
  }
}
