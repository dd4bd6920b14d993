import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { faultId, planKey, planSchema, trialId, withoutOne } from '../../dist/chaos/core/plan.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { judge } from '../../dist/chaos/invariants/judge.js';
import { Search } from '../../dist/chaos/search/search.js';
import { shrink } from '../../dist/chaos/search/shrink.js';
import { stepContext } from '../../dist/workflows/saga/keys.js';
import { journal, STEPS } from '../support/journals.ts';
import { MODEL_FAULTS, modelRunner } from '../support/model-runner.ts';

fc.configureGlobal({ seed: 1 });
const holds = (numRuns, ...parts) => fc.assert(fc.asyncProperty(...parts), { numRuns });
const seeds = fc.nat();

async function search({ bug, maxTrials = Infinity, ...options }) {
  const runner = modelRunner(bug);
  const limits = { trialsLeft: () => maxTrials - runner.ran.length, stop: () => false, exhaustive: true };
  const made = new Search(runner, { suite: 'model', seed: 1, faults: MODEL_FAULTS, ...limits, ...options }, [
    runner.clean,
  ]);
  await made.run();
  return { levels: made.levels, ran: runner.ran, ids: runner.ran.map(({ id }) => id) };
}

describe('the planner', () => {
  const depths = fc.constantFrom(undefined, 1, 2);

  test('has the same plans whatever the seed, and its shards have each of them once', () =>
    holds(20, seeds, depths, fc.integer({ min: 1, max: 7 }), async (seed, depth, count) => {
      const shards = await Promise.all(
        Array.from({ length: count }, (_, index) => search({ seed, depth, shard: [index + 1, count] })),
      );
      expect(shards.flatMap(({ ids }) => ids).sort()).toEqual((await search({ depth })).ids.sort());
    }));

  test('under a cap runs a beginning of what a larger cap runs, and accounts for every plan', () =>
    holds(20, seeds, depths, fc.nat(60), async (seed, depth, maxTrials) => {
      const { ids, levels } = await search({ seed, depth, maxTrials });
      expect(ids).toEqual((await search({ seed, depth, maxTrials: 1e6 })).ids.slice(0, maxTrials));
      for (const { plans, ran, containsFailing, cannotFire, filtered, notRun } of levels)
        expect(ran + containsFailing + cannotFire + filtered + notRun).toBe(plans);
    }));
});

test('the shrinker leaves exactly the faults that a bug needs', async () => {
  const { ran } = await search({ depth: 3 });
  const deep = ran.filter(({ plan, verdict }) => plan.faults.length === 3 && verdict === 'passed');
  await holds(
    100,
    fc.constantFrom(...deep),
    fc.subarray([0, 1, 2], { minLength: 1 }),
    async ({ plan }, needed) => {
      const ids = needed.map((index) => faultId(plan.faults[index]));
      const runner = modelRunner((faults) =>
        ids.every((id) => faults.map(faultId).includes(id)) ? [{ invariant: 'once' }] : [],
      );
      const known = new Map(
        [runner.clean, runner.trialOf(plan)].map((trial) => [planKey(trial.plan), trial]),
      );
      const [{ smallest }] = await shrink(runner, known);
      expect(smallest.plan.faults.map(faultId)).toEqual(expect.arrayContaining(ids));
      // Any other that is left is one without which those do not fire.
      expect(withoutOne(smallest.plan).filter((part) => runner.trialOf(part).verdict === 'violated')).toEqual(
        [],
      );
    },
  );
});

describe('keys', () => {
  // Few letters, and those that could pass for separators, so that near misses are common.
  const name = fc.string({ unit: fc.constantFrom('a', '"', ',', '/', '\\'), maxLength: 2 });
  const call = fc.tuple(name, name, name, fc.constantFrom('forward', 'back'));

  test('are the same for one call, differ for any two, and lead a compensation to its step', () =>
    holds(
      30,
      fc.uniqueArray(call, { selector: JSON.stringify, minLength: 100, maxLength: 200 }),
      async (calls) => {
        expect(new Set(calls.map((each) => stepContext(...each).key)).size).toBe(calls.length);
        for (const [parent, agent, step] of calls)
          expect(stepContext(parent, agent, step, 'back').stepKey).toBe(
            stepContext(parent, agent, step, 'forward').key,
          );
      },
    ));

  test('of open sagas stay as they are', () => {
    expect(stepContext('parent', 'payment', 'pay', 'forward').key).toBe(
      '1a4a458feb8397e148f2471c62c72fd9de569907a6acd19488af0f4a5518c4bf',
    );
  });

  test("of plans, their trials' ids, tell any two apart", () => {
    const ordinal = fc.integer({ min: 1, max: 3 });
    const at = fc.record({
      activity: fc.string({
        unit: fc.constantFrom('a', '2', ',', '@', ':', '+'),
        minLength: 1,
        maxLength: 3,
      }),
      occurrence: ordinal,
      attempt: ordinal,
    });
    const plan = fc.record({
      input: name,
      faults: fc.array(fc.record({ kind: fc.constant('fail'), at }), { maxLength: 2 }),
    });
    return holds(
      30,
      fc.uniqueArray(plan, { selector: JSON.stringify, minLength: 100, maxLength: 200 }),
      async (plans) => {
        expect(new Set(plans.map((each) => trialId('suite', planSchema.parse(each)))).size).toBe(
          plans.length,
        );
      },
    );
  });
});

describe('the invariants', () => {
  const NAMES = Object.keys(STEPS);
  /** A saga that completes, or fails at some step, with or without that step's effect, and undoes it all. */
  const sound = fc.tuple(fc.nat(3), fc.boolean()).map(([failed, landed]) => {
    const done = NAMES.slice(0, failed + Number(landed));
    const undos = NAMES.slice(0, failed + 1)
      .map((step) => (done.includes(step) ? `-${step}` : `0${step}`))
      .reverse();
    const rows = done.map((step) => `+${step}`);
    return failed === 3
      ? { outcome: 'completed', rows }
      : { outcome: 'compensated', rows: [...rows, ...undos] };
  });
  const broken = ({ outcome }, rows) =>
    judge(journal({ outcome, ledger: rows.join(' ') }), INVARIANTS).violations.map(
      ({ invariant }) => invariant,
    );

  test('hold on a sound ledger, and break if any effect is repeated, dropped, or lands after its compensation', () =>
    holds(200, sound, fc.nat(), fc.nat(), async (saga, which, where) => {
      const { rows } = saga;
      expect(broken(saga, rows)).toEqual([]);
      const row = rows[which % rows.length];
      if (row.startsWith('0'))
        return void expect(broken(saga, [...rows, `+${row.slice(1)}`])).toContain('no-late-effect');
      expect(broken(saga, rows.toSpliced(where % (rows.length + 1), 0, row))).toContain('once');
      expect(
        broken(
          saga,
          rows.filter((each) => each !== row),
        ),
      ).not.toEqual([]);
    }));
});
