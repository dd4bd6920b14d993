import { tmpdir } from 'node:os';
import { expect, test, vi } from 'vitest';
import { TimeBudget } from '../../dist/chaos/run/time-budget.js';
import { diskIsFull } from '../../dist/chaos/store/disk-space.js';

test('a disk with less room than a run needs is named', () => {
  expect(diskIsFull([tmpdir()], 1)).toBeUndefined();
  expect(diskIsFull([tmpdir()], 1e18).message).toContain(`The disk that holds ${tmpdir()} is full`);
});

test.each([1, 40, 1200])(
  'a run of %i s has ended its clean-ups within a fifth more, plus 15 s',
  (seconds) => {
    expect(new TimeBudget(seconds).cleanUpUntil).toBeLessThan(1200 * seconds + 15_000 - 3000);
  },
);

test('suites share the time that is left', () => {
  const now = vi.spyOn(performance, 'now');
  const time = new TimeBudget(100);
  const at = (seconds) => (now.mockReturnValue(1000 * seconds), [time.searchIsOver, time.isOver]);
  at(10);
  time.beginSuite(3);
  expect([at(39), at(41), at(46)]).toEqual([
    [false, false],
    [true, false],
    [true, true],
  ]);
  time.beginSuite(1);
  expect([at(99), at(101)]).toEqual([
    [false, false],
    [true, false],
  ]);
  now.mockRestore();
});
