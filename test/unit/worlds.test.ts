// The verdict with no ledger, against what really happened.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { excessIn } from '../../dist/chaos/invariants/excess.js';
import { told } from '../support/observed.ts';
import { plansOf, trialIn, worlds } from '../support/world.ts';

const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.WORLDS ?? 300) };

/** An activity that writes both where we can see and where we cannot is judged by what we see. */
const isReadable = ({ steps }) =>
  steps.every(({ writes }) => new Set(writes.map(({ protocol }) => protocol === 'memory')).size === 1);
const findingsIn = (journal) => told(journal).filter((each) => !each.includes('?') && each !== 'skipped');

test('nothing broken passes, unless a service ignored a key that it was sent', () => {
  const seen = { broken: 0, found: 0 };
  fc.assert(
    fc.property(worlds.filter(isReadable), (world) => {
      for (const plan of plansOf(world)) {
        const { journal, isBroken, ignoredKey } = trialIn(world, plan);
        if (!isBroken || ignoredKey) continue;
        expect(told(journal), JSON.stringify(plan)).not.toEqual([]);
        seen.broken++;
        if (findingsIn(journal).length > 0) seen.found++;
      }
    }),
    SETTINGS,
  );
  expect(seen.broken).toBeGreaterThan(SETTINGS.numRuns);
  expect(seen.found / seen.broken).toBeGreaterThan(0.75);
});

test("nothing sound gets a finding that the suite's one line cannot answer", () => {
  let passed = 0;
  fc.assert(
    fc.property(worlds.filter(isReadable), (world) => {
      for (const plan of plansOf(world)) {
        const { journal, isBroken } = trialIn(world, plan);
        if (isBroken) continue;
        const idempotent = excessIn(journal).map(({ effects }) => effects[0].thing);
        expect(findingsIn(trialIn(world, plan, { idempotent }).journal), JSON.stringify(plan)).toEqual([]);
        if (told(journal).length === 0) passed++;
      }
    }),
    SETTINGS,
  );
  expect(passed).toBeGreaterThan(SETTINGS.numRuns);
});
