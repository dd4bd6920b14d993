import { maskIds } from '../../core/mask-ids.js';
import { parseJson } from '../../core/parse-json.js';
import type { Row } from '../../protocols/change-feed.js';

/** Postgres writes `money` as `-$1,000.00`. */
const NUMBER = /^-?(\d+|\$[\d,]+)(\.\d+)?(e[-+]?\d+)?$/;

/** Each number in a row as its digits, by its column or path. An array counts by its length, and text may hold JSON. */
export function numbersIn(row: Row = {}): Map<string, string> {
  const numbers = new Map<string, string>();
  function visit(path: string, value: unknown): void {
    if (Array.isArray(value)) numbers.set(path, String(value.length));
    else if (typeof value === 'number') numbers.set(path, String(value));
    else if (typeof value === 'string') {
      if (NUMBER.test(value) && Number.isFinite(Number(value.replace(/[$,]/g, ''))))
        numbers.set(path, value.replace(/[$,]/g, ''));
      else if (/^[[{]/.test(value)) visit(path, parseJson(value));
    } else if (value) for (const [name, inner] of Object.entries(value)) visit(`${path}\0${name}`, inner);
  }
  for (const [column, value] of Object.entries(row)) visit(column, value);
  return numbers;
}

/** Such as `data.stock`. The names inside a value are the user's data, and may be ids. */
export function nameOf(path: string): string {
  const [column, ...inner] = path.split('\0');
  return [column, ...inner.map(maskIds)].join('.');
}

/** Equal steps have to give equal amounts, and in doubles 0.3 - 0.2 is not 0.2 - 0.1. */
export function difference(from: string, to: string): number {
  if (from === to) return 0;
  if (/^-?\d+$/.test(from) && /^-?\d+$/.test(to)) return Number(BigInt(to) - BigInt(from));
  const [start, end] = [Number(from), Number(to)];
  const digits = Math.ceil(Math.log10(Math.max(Math.abs(start), Math.abs(end), 1)));
  return Number((end - start).toFixed(Math.max(0, 14 - digits)));
}
