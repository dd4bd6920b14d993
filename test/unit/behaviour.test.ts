import { expect, test } from 'vitest';
import { difference, trialThatStands } from '../../dist/chaos/run/simulation/behaviour.js';
import { attempt, attempts, journal } from '../support/journals.ts';

const tried = (given = {}, violations = []) => ({
  trial: { violations },
  execution: { journal: journal({ entries: attempts('reserve pay ship'), ...given }) },
});

test.each([
  ['the outcome', tried({ outcome: 'compensated' })],
  ['what ran', tried({ entries: attempts('reserve pay') })],
  ['the effects', tried({ ledger: '+reserve +pay +pay +ship' })],
  ['the events applied', tried({ events: [{ applied: ['paid'] }] })],
  ['the rules broken', tried({}, [{ invariant: 'once', cause: 'pay' }])],
])('a difference in %s is named', (part, other) => {
  expect(difference(tried(), other)).toMatch(new RegExp(`^${part}\\. Simulated: .* On Temporal: `));
});

test('an attempt that timed out, and fails only after its retry has succeeded, makes no difference', () => {
  const late = [...attempt('pay', { number: 2 }), ...attempt('pay', { result: 'failed' })];
  expect(difference(tried(), tried({ entries: [...attempts('ship reserve'), ...late] }))).toBeUndefined();
});

test('events that are named by random ids make no difference', () => {
  const [one, other] = ['paid 3f2a', 'paid 91bc'].map((name) => tried({ events: [{ applied: [name] }] }));
  expect(difference(one, other)).toBeUndefined();
});

const crashed = (ran, given) =>
  tried({ entries: [...attempts(ran), { type: 'worker-crashed', error: 'uncaught' }], ...given }, [
    { invariant: 'alive', cause: 'uncaught' },
  ]);

test('how far a saga got before a crash was noticed makes no difference', () => {
  const early = crashed('reserve', { outcome: 'unfinished', ledger: '+reserve' });
  expect(difference(early, crashed('reserve pay ship'))).toBeUndefined();
});

test('a crash on one engine alone is a difference', () => {
  expect(difference(tried(), crashed('reserve'))).toBe(
    'the rules broken. Simulated: none. On Temporal: alive/uncaught',
  );
  expect(difference(crashed('reserve'), tried())).toBe(
    'the rules broken. Simulated: alive/uncaught. On Temporal: none',
  );
});

const ended = (engine, verdict, more) => ({ trial: { engine, verdict, violations: [], ...more } });
const VIOLATED = ended('simulated', 'violated', { violations: [{ title: 'reserve was never undone' }] });
const MISSED = ended('temporal', 'skipped', { reason: 'the trial never came to its fault' });

test('a simulated violation whose fault misses on Temporal is inconclusive, and is told', () => {
  expect(trialThatStands(VIOLATED, MISSED, false).trial).toEqual({
    engine: 'temporal',
    verdict: 'inconclusive',
    violations: [],
    reason:
      'the simulator saw "reserve was never undone". Temporal could not confirm it, as the trial never came to its fault',
  });
});

test.each([
  ['a violation that Temporal has shown before', VIOLATED, MISSED, true, 'simulated violated'],
  ['a pass that Temporal has shown before', ended('simulated', 'passed'), MISSED, true, 'simulated passed'],
  ['a pass that it has not', ended('simulated', 'passed'), MISSED, false, 'temporal skipped'],
  ['a violation that it refutes', VIOLATED, ended('temporal', 'passed'), true, 'temporal passed'],
])('of %s, the right trial stands', (_, simulated, real, confirmed, expected) => {
  const { engine, verdict } = trialThatStands(simulated, real, confirmed).trial;
  expect(`${engine} ${verdict}`).toBe(expected);
});
