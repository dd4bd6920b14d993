import { test } from 'vitest';
import { drainAttempts } from '../../dist/chaos/trial/drain.js';
import { ObservedTimings } from '../../dist/chaos/trial/observed-timings.js';
import { at } from '../support/journals.ts';

/** Drains a trial whose statement hangs until `endsMs`, on a clock that gains 2 s at each look. */
async function drained(endsMs, timings, statement = 'select') {
  const call = { at: at('act', 1, { call: statement }), open: true, info: { protocol: 'postgres' } };
  const attempt = {
    at: at('act'),
    open: true,
    startedMs: 0,
    info: { timeoutMs: 6000, timeoutSavedMs: 54_000 },
  };
  let ms = 6000;
  const recorder = {
    entries: [{ type: 'fault-struck', at: call.at, fault: 0 }],
    add: (entry) => recorder.entries.push(entry),
    get ms() {
      if ((ms += 2000) >= endsMs) attempt.open = call.open = false;
      return ms;
    },
  };
  const worker = { heldResources: async () => (call.open ? [{ activity: 'act', what: 'half-open' }] : []) };
  const plan = { faults: [{ kind: 'timeout', at: call.at }] };
  const options = { plan, worker, timings, suite: { patienceMs: 60_000 } };
  await drainAttempts({ recorder, options, attempts: [attempt], calls: [call] }, false);
  return { leaked: recorder.entries.some(({ type }) => type === 'leak'), ms };
}

test.concurrent(
  'a statement that hangs until a deadline of its own at 30 s is no leak',
  async ({ expect }) => {
    expect(await drained(30_000, new ObservedTimings())).toMatchObject({ leaked: false });
  },
);

test.concurrent(
  'a statement with no deadline is waited for once, and spares no other the wait',
  async ({ expect }) => {
    const timings = new ObservedTimings();
    expect(await drained(Infinity, timings)).toEqual({ leaked: true, ms: 44_000 });
    expect(await Promise.all([drained(Infinity, timings), drained(30_000, timings, 'insert')])).toMatchObject(
      [{ leaked: true, ms: 10_000 }, { leaked: false }],
    );
  },
);
