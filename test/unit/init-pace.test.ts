import { afterEach, expect, test, vi } from 'vitest';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { Pace } from '../../dist/chaos/init/pace.js';
import { at } from '../support/journals.ts';

afterEach(() => vi.useRealTimers());

test('init says what it waits for, and gives up a trial that never ends', async () => {
  vi.useFakeTimers();
  const said = [];
  const pace = new Pace((text) => said.push(text));
  expect(await pace.trial(async (watch) => (watch(new Recorder()), 'done'))).toBe('done');

  const recorder = new Recorder();
  recorder.add({ type: 'attempt-started', at: at('pay', 2) });
  const ending = pace.trial((watch) => (watch(recorder), recorder.next(({ type }) => type === 'disturbed')));
  const failure = ending.catch(({ message }) => message);
  await vi.advanceTimersByTimeAsync(30_000);
  expect(said).toEqual(['Trials so far: 2. Waiting for pay. Temporal had to retry pay.']);

  await vi.advanceTimersByTimeAsync(6 * 60_000);
  expect(await failure).toBe('init gave up after 6 minutes. Trials so far: 2. Temporal had to retry pay.');
  pace.stop();
});
