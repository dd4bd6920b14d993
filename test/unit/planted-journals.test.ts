import fc from 'fast-check';
import { expect, test } from 'vitest';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { journal as plain } from '../support/journals.ts';
import { modelJournal, sagas } from '../support/saga-model.ts';

fc.configureGlobal({ seed: 1, numRuns: 1000 });
const broken = (journal) => judge(journal, INVARIANTS).violations.map(({ invariant }) => invariant);

test('a sound saga breaks nothing, whatever its loops, retries, replans and ids', () => {
  fc.assert(fc.property(sagas, (saga) => void expect(broken(modelJournal(saga).journal)).toEqual([])));
});

test('nor does it with no ledger to read', () => {
  fc.assert(
    fc.property(
      sagas,
      (saga) => void expect(broken(modelJournal(saga, {}, { inferred: true }).journal)).toEqual([]),
    ),
  );
});

test.each([
  ['duplicate', 'completed', /once/],
  ['loss', 'completed', /atomic|honest/],
  ['no-undo', 'completed', /once/],
  ['no-undo', 'compensated', /atomic|honest/],
  ['no-compensation', 'compensated', /atomic/],
])('a planted %s in a %s saga is a violation', (kind, outcome, invariant) => {
  fc.assert(
    fc.property(sagas, fc.nat(), (saga, step) => {
      const { planted, journal } = modelJournal(saga, { kind, step });
      fc.pre(planted && journal.outcome === outcome);
      expect(broken(journal).join()).toMatch(invariant);
    }),
    { numRuns: 300 },
  );
});

test('a duplicate stays a violation in a trial that was disturbed', () => {
  fc.assert(
    fc.property(sagas, fc.nat(), (saga, step) => {
      const { planted, journal } = modelJournal({ ...saga, failure: {} }, { kind: 'duplicate', step });
      fc.pre(planted);
      const entries = [...journal.entries, { type: 'disturbed', reason: 'its worker crashed' }];
      expect(new Set(broken({ ...journal, entries, outcome: 'unfinished' }))).toEqual(new Set(['once']));
    }),
    { numRuns: 300 },
  );
});

test('events of several keys may interleave, but none may be lost, repeated, overtaken or dead with no fault', () => {
  const keys = fc.array(fc.nat(2), { minLength: 4, maxLength: 12 });
  fc.assert(
    fc.property(keys, fc.nat(), (keyOf, pick) => {
      const committed = keyOf.map((key, index) => `${key}-${index}`);
      const sequences = ['0', '1', '2'].map((key) => committed.filter((name) => name.startsWith(key)));
      const verdict = (applied, deadLettered) =>
        broken(plain({ events: [{ committed, sequences, applied, deadLettered }] }));
      const one = committed[pick % committed.length];
      const others = committed.filter((name) => name !== one);
      expect(verdict(sequences.toReversed().flat())).toEqual([]);
      expect(verdict(others)).toEqual(['delivered']);
      expect(verdict(others, [one])).toEqual(['delivered']);
      expect(verdict([...committed, one])).toEqual(['once']);
      expect(verdict(committed.toReversed())).toContain('ordered');
    }),
  );
});
