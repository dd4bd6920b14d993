import { expect, test } from 'vitest';
import { EntityWatch } from '../../dist/chaos/trial/entity.js';

const [HOUR, MONTH] = [3_600_000, 2_592_000_000];

/** How many of these timers pass before it is at rest. */
function passed(watch, timers, interacted = true) {
  const at = timers.findIndex((timerMs, timersPassed) => watch.rest({ timerMs, timersPassed, interacted }));
  return at < 0 ? 'never' : at;
}

test('an entity that waits for messages is at rest only once no timer is left', () => {
  expect(passed(new EntityWatch(true, true), [HOUR, MONTH, undefined])).toBe(2);
});

test('one that goes round is left at the timer after those that the suite asks for', () => {
  expect(passed(new EntityWatch({ timers: 2 }, true), Array(5).fill(MONTH))).toBe(2);
});

test('a pause that a fault has added is no round', () => {
  expect(passed(new EntityWatch({ timers: 1 }, false, [MONTH, MONTH]), [HOUR, MONTH, HOUR, MONTH])).toBe(3);
});

test('an interact that still waits is a mistake with no fault, and is given up on after one', () => {
  expect(passed(new EntityWatch(true, true), [undefined], false)).toBe('never');
  expect(passed(new EntityWatch(true, false), [undefined], false)).toBe(0);
});
