import { expect, test } from 'vitest';
import { Slots } from '../../dist/activities/outbox/slots.js';

/** Slots that have just delivered `count` subjects, at the time 0. */
function afterDelivering(count, lane = 'first-try') {
  const slots = new Slots({ concurrency: 100, timeoutMs: 5000, intervalMs: 1000 });
  for (let n = 0; n < count; n++) {
    void slots.take(lane, 0);
    slots.free(lane, true, 0);
  }
  return slots;
}

test('a relay reads ahead by what it has just delivered, up to five times its concurrency', () => {
  expect([0, 40, 9000].map((count) => afterDelivering(count).wanted(0).oldest)).toEqual([95, 135, 595]);
});

test('it does not read ahead after a pause, while publishes time out, or for events that passed the backlog', () => {
  const failing = afterDelivering(9000);
  failing.failed('first-try', -5000, 0);
  expect(afterDelivering(9000).wanted(1000).oldest).toBe(95);
  expect(failing.wanted(0).oldest).toBe(75);
  expect(afterDelivering(9000, 'newest').wanted(0).oldest).toBe(95);
});

test('what was read ahead is bounded, and waits for a slot that is not kept for new events', async () => {
  const slots = afterDelivering(9000);
  const begun = [];
  let leased = 0;
  for (let lease = 0; lease < 5; lease++)
    for (let left = slots.wanted(0).oldest; left > 0; left--) {
      const number = leased++;
      void slots.take('first-try', 0).then(() => begun.push(number));
    }
  await new Promise(setImmediate);
  expect([leased, begun.length, slots.wanted(0).newest]).toEqual([1095, 95, 5]);

  slots.free('first-try', true, 0);
  await slots.take('newest', 0);
  expect(begun.slice(95)).toEqual([95]);
});
