import { randomInt, randomUUID } from 'node:crypto';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FEWEST_CHARACTERS = 10;

/** Numbers are counted, since random ones that fit a 32-bit column would soon meet. */
let lastNumber = randomInt(1e8, 1e9);

/** An id that no trial has had, in the form of a sample, so that it fits wherever the real ones do. */
export function freshId(sample: string): string {
  if (UUID.test(sample)) return randomUUID();
  if (/^\d+$/.test(sample)) return String(++lastNumber);
  const [, prefix = '', rest = ''] = /^(.*[-_:/]|[A-Z]{2}(?=[\da-f]{32}$))?(.*)$/s.exec(sample)!;
  const length = Math.max(rest.length, FEWEST_CHARACTERS);
  // The last two are digits, by which a call's name knows it for an id.
  const tail = Array.from({ length }, (_, index) => randomInt(index < length - 2 ? 16 : 10).toString(16));
  return prefix + (/[a-z]/.test(rest) ? tail.join('') : tail.join('').toUpperCase());
}
