import { expect, test } from 'vitest';
import { mayBeStuck, stuck } from '../../dist/chaos/trial/stuck.js';
import { at, attempt } from '../support/journals.ts';

const STRUCK = { type: 'fault-struck', ms: 0, at: at('drop'), fault: 0 };

/** After a fault on its first attempt, `drop` has failed once a second. `answer`: what became of its write. */
function failing(seconds, { answer, status, protocol = 'http', error = () => 'no', ...given } = {}) {
  const entries = Array.from({ length: seconds + 2 }, (_, index) => {
    const [started, , ended] = attempt('drop', { number: index + 1, result: 'failed', ...given.started });
    const call = { ...started.at, call: 'DELETE /schedules/:id', nth: 1 };
    const calls = [
      { type: 'call', at: call, protocol, writes: true },
      { type: 'exchange', at: call, status },
      { type: 'call-ended', at: call, ...answer },
    ];
    return [started, ...(answer ? calls : []), { ...ended, ms: 1000 * index, error: error(index) }];
  }).flat();
  return trial({ entries: given.unfaulted ? entries : [STRUCK, ...entries], ...given });
}

function trial({ entries = [], quietMs = 0, attempts = [], savedMs = 600_000, timersPassed = 0, ...given }) {
  const { polls, holding = false, suite = { patienceMs: 60_000 }, kind = 'fail' } = given;
  return {
    ...{ attempts, calls: [], recorder: { entries, quietMs }, schedule: { holding } },
    saga: { clock: { savedMs, timersPassed } },
    options: {
      suite,
      plan: { input: 'default', faults: [{ kind, at: at('drop') }] },
      baselines: new Map([['default', { polls, durationsMs: { slow: 20_000 } }]]),
    },
  };
}

const REFUSED = { answer: { applied: false }, status: 404 };
const secondsUntilStuck = (given) =>
  Array.from({ length: 70 }, (_, seconds) => seconds).find((seconds) => stuck(failing(seconds, given)));

test.each([
  ['whose write is refused each time', REFUSED, 11],
  ['whose refusals each have a new text', { ...REFUSED, error: String }, 11],
  ['that fails alike, as behind a lease or a breaker', {}, 36],
  ['whose service says that it is busy', { ...REFUSED, status: 429 }, 36],
  ['that gets no answer', { answer: { error: 'ECONNREFUSED' } }, 36],
  ['whose write is taken', { answer: { applied: true } }, 36],
  ['that may wait for a lock in Redis', { answer: { applied: false }, protocol: 'redis' }, 36],
  ['whose errors show progress', { error: String }, 60],
  ['that polls in the clean trial', { ...REFUSED, polls: ['drop'] }, 60],
  ['that fails before any fault has landed', { ...REFUSED, unfaulted: true }, 59],
  ['that may wait for what the trial holds', { ...REFUSED, holding: true }, 60],
  ['whose back-offs are real', { ...REFUSED, savedMs: 0 }, 60],
  ['whose retries have a limit', { ...REFUSED, started: { maximumAttempts: 100 } }, undefined],
])('an activity %s is given its time', (_, given, seconds) => {
  expect(secondsUntilStuck(given)).toBe(seconds);
});

test('an error that one trial has waited out is not waited out again', () => {
  const suite = { patienceMs: 60_000 };
  expect([{ suite }, { suite }, { suite, error: () => 'other' }].map(secondsUntilStuck)).toEqual([
    36, 11, 36,
  ]);
  expect(stuck(failing(11, { suite }))).toEqual({
    cause: 'retrying/drop',
    reason: 'drop failed 12 times with no fault on it: no',
  });
});

const out = (activity, more) => [{ at: at(activity), open: true, info: { timeoutMs: 6000 }, ...more }];

test.each([
  ['keeps failing', failing(3), 'drop failed 4 times with no fault on it: no'],
  ['has failed twice', failing(1), undefined],
  ['polls as usual', failing(3, { polls: ['drop'] }), undefined],
  ['has polled for long', failing(10, { polls: ['drop'] }), 'drop failed 11 times with no fault on it: no'],
  ['is silent', trial({ quietMs: 7500 }), 'nothing happened for 7 s'],
  ['waits for a new worker', trial({ quietMs: 7500, kind: 'worker-kill' }), undefined],
  ['hangs in an attempt', trial({ quietMs: 7500, attempts: out('pay') }), 'pay did not return for 7 s'],
  ['waits out its fault', trial({ quietMs: 7500, attempts: out('pay', { faulted: true }) }), undefined],
  ['is in an attempt that is always slow', trial({ quietMs: 15_000, attempts: out('slow') }), undefined],
  ['goes round and round', trial({ timersPassed: 80 }), 'it was still going after 80 activities and timers'],
])('what is said of a trial that is cut off while it %s', (_, given, reason) => {
  expect(mayBeStuck(given)).toBe(reason);
});
