import { expect, test } from 'vitest';
import { watchPace } from '../../dist/chaos/reports/time-left.js';

/** What it says after the last of these counts, which come a second apart. */
function after(dones, total, { covers, mostMs } = {}) {
  let ms = 0;
  const timeLeft = watchPace(0, () => ms);
  return dones.map((done) => ((ms += 1000), timeLeft({ done, total, covers }, mostMs))).at(-1);
}
const rising = (length, by = 1, from = 0) => Array.from({ length }, (_, index) => from + by * (index + 1));

test("the time left follows the pace, and stops at the run's limit", () => {
  expect([
    after(rising(1), 50),
    after(rising(10), 50),
    after(rising(10), 610),
    after(rising(10), 610, { mostMs: 20_000 }),
  ]).toEqual([undefined, 'about 40 s left', 'about 10 min left', 'about 20 s left']);
});

test('a search that covers its last plans gives no time at its slow start, and then goes by its latest pace', () => {
  const slow = rising(300, 14);
  expect(after(slow, 64_000, { covers: true })).toBeUndefined();
  expect(after([...slow, ...rising(60, 500, 4200)], 64_000, { covers: true })).toBe('about 60 s left');
});
