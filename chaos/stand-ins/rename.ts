import { isUtf8 } from 'node:buffer';
import { isRecord } from '../core/garbage.js';
import { isIdLike } from './asked.js';

/** A shorter value occurs inside others by chance. */
const DISTINCTIVE = 6;

const fieldOf = (path: string): string => path.split('.').at(-1)!;

/** Puts a trial's own values into a recorded reply, in place of those of the saga that was recorded. */
export class Renaming {
  private readonly anywhere = new Map<string, string>();
  /** An amount or a name is replaced only in a field that is called as the request's was. */
  private readonly inField = new Map<string, string>();
  /** An id too short to be searched for is replaced where it is a field's whole value. */
  private readonly shortIds = new Map<string, string>();

  /** Both are by where each value stands. */
  pair(recorded: Map<string, string>, live: Map<string, string>, areIds = false): void {
    for (const [path, old] of recorded) {
      const value = live.get(path);
      // One mask may hide several values, and the trial's own credentials are not to be said back.
      if (value === undefined || (!areIds && old.includes('***'))) continue;
      this.inField.set(`${fieldOf(path)} ${old}`, value);
      if (old.length >= DISTINCTIVE && (areIds || isIdLike(old))) this.anywhere.set(old, value);
      else if (areIds || path.startsWith('segments.')) this.shortIds.set(old, value);
    }
  }

  text(text: string): string {
    const found = [...this.anywhere.keys()].filter((old) => text.includes(old));
    const patterns = found.sort((a, b) => b.length - a.length).map((old) => old.replace(/\W/g, '\\$&'));
    return found.length > 0
      ? text.replace(new RegExp(patterns.join('|'), 'g'), (old) => this.anywhere.get(old)!)
      : text;
  }

  /** For a header, such as `Location`. */
  url(text: string): string {
    return this.text(text).replace(/(?<=\/)[^/?]+(?=\?|$)/, (last) => this.shortIds.get(last) ?? last);
  }

  /** A copy. */
  body(data: unknown, field = ''): unknown {
    if (Buffer.isBuffer(data)) return isUtf8(data) ? Buffer.from(this.text(data.toString())) : data;
    if (Array.isArray(data)) return data.map((each) => this.body(each, field));
    if (isRecord(data))
      return Object.fromEntries(
        Object.entries(data).map(([name, inner]) => [this.text(name), this.body(inner, name)]),
      );
    if (typeof data !== 'string' && typeof data !== 'number') return data;
    const old = String(data);
    const value =
      this.inField.get(`${field} ${old}`) ?? (/id$/i.test(field) ? this.shortIds.get(old) : undefined);
    const renamed = value ?? this.text(old);
    return typeof data === 'number' && !Number.isNaN(Number(renamed)) ? Number(renamed) : renamed;
  }
}
