import { expect, test } from 'vitest';
import { pilesUp } from '../../dist/chaos/trial/stuck.js';
import { at } from '../support/journals.ts';

const attempt = (number, startedMs, more) => ({ at: at('pay', number), startedMs, open: true, ...more });
const causeOf = (...attempts) => pilesUp({ recorder: { ms: 70_000 }, attempts }, 60_000)?.cause;

test('retries that all wait for a lock are stuck, although each of them is a sign of life', () => {
  expect(causeOf(attempt(1, 0, { faulted: true }), attempt(2, 3000), attempt(3, 69_000))).toBe('silent/pay');
});

test('an attempt that a fault holds, or one whose retry has returned, is not', () => {
  expect(causeOf(attempt(1, 0, { faulted: true }), attempt(2, 69_000))).toBeUndefined();
  expect(causeOf(attempt(1, 0), attempt(2, 3000, { open: false }))).toBeUndefined();
});

test('it counts as a silence, which on a shared worker may be the doing of another trial', () => {
  const attempts = [attempt(1, 0), attempt(2, 3000)];
  expect(pilesUp({ recorder: { ms: 70_000 }, attempts }, 60_000).silent).toBe(true);
});
