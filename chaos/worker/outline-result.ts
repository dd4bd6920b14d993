import { hash } from 'node:crypto';
import { isRecord } from '../core/garbage.js';
import type { Returned } from '../core/baseline.js';

const MOST_DEPTH = 2;
const MOST_FIELDS = 16;
const WORDS = /^[a-z_ -]{1,40}$/i;

const short = (text: string): string => hash('sha256', text).slice(0, 8);

/**
 * What a journal keeps of an activity's result. Numbers, ids and whatever it repeats from its arguments differ between
 * runs that did the same, so it says only that those are there.
 */
export function outlineResult(result: unknown, args: string): Returned {
  const isArgument = (text: string): boolean => args.includes(`'${text}'`) || args.includes(`"${text}"`);
  function outline(value: unknown): string {
    if (value === undefined || value === null) return 'nothing';
    if (typeof value === 'boolean') return String(value);
    return typeof value === 'string' && WORDS.test(value) && !isArgument(value) ? short(value) : 'something';
  }
  function fieldsOf(value: unknown, path: string[]): [string, string][] {
    const inner =
      isRecord(value) && !ArrayBuffer.isView(value) && path.length < MOST_DEPTH ? Object.entries(value) : [];
    const named = inner.filter(([name]) => WORDS.test(name) && !isArgument(name)).slice(0, MOST_FIELDS);
    return [
      [short(path.join('.')), outline(value)],
      ...named.flatMap(([name, field]) => fieldsOf(field, [...path, name])),
    ];
  }
  return Object.fromEntries(fieldsOf(result, []));
}
