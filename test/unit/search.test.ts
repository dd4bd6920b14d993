import { describe, expect, test } from 'vitest';
import { faultId, planKey } from '../../dist/chaos/core/plan.js';
import { outageLength } from '../../dist/chaos/faults/fault-at.js';
import { confirm } from '../../dist/chaos/search/confirm.js';
import { groupFindings } from '../../dist/chaos/search/findings.js';
import { Search } from '../../dist/chaos/search/search.js';
import { shrink } from '../../dist/chaos/search/shrink.js';
import { at } from '../support/journals.ts';
import { MODEL_FAULTS, modelRunner } from '../support/model-runner.ts';

async function search({ bug, maxTrials = Infinity, ...options } = {}) {
  const runner = modelRunner(bug);
  const limits = { trialsLeft: () => maxTrials - runner.ran.length, stop: () => false, exhaustive: true };
  const made = new Search(runner, { suite: 'model', seed: 1, faults: MODEL_FAULTS, ...limits, ...options }, [
    runner.clean,
  ]);
  await made.run();
  return {
    runner,
    known: made.known,
    levels: made.levels,
    ids: runner.ran.map(({ id }) => id.replace('model/success/', '')),
  };
}

const violation = (cause, more) => [{ invariant: 'once', cause, ...more }];
const when =
  (...ids) =>
  (faults) =>
    ids.every((id) => faults.map(faultId).includes(id)) ? violation('pay') : [];

describe('the search', () => {
  test('by default tries single faults, then each failed step with each fault in a compensation', async () => {
    const { levels, ids } = await search();
    // A step: fail before and after, once and as an outage, and a refusal. Six compensations follow from
    // the three steps, each step fails in two ways, and a compensation is not refused.
    expect(levels).toMatchObject([
      { plans: 3 * 5, ran: 15 },
      { plans: 6 * 2 * 4, ran: 48 },
    ]);
    expect(ids).toContain('ship:fail.after.outage+release:fail.after');
    expect(ids).toContain('pay:refuse.before+refund:fail.before.outage');
  });

  test('goes by rising number of faults, into points that exist only under a fault, and repeats no plan', async () => {
    const { runner, ids } = await search({ depth: 3 });
    const sizes = runner.ran.map(({ plan }) => plan.faults.length);
    expect(sizes).toEqual(sizes.toSorted());
    expect(ids).toContain('pay:fail.before+pay@2:fail.after+refund:fail.before');
    expect(new Set(runner.ran.map(({ plan }) => planKey(plan))).size).toBe(ids.length);
    expect(runner.ran.every(({ verdict }) => verdict === 'passed')).toBe(true);
  });

  test('skips, and counts, exactly the plans that contain a failing one', async () => {
    const all = await search({ depth: 2 });
    const { levels, ids } = await search({ depth: 2, bug: when('pay:fail.after') });
    const containing = all.ids.filter((id) => id.includes('+') && id.split('+').includes('pay:fail.after'));
    expect(containing.length).toBeGreaterThan(5);
    expect(levels[1].containsFailing).toBe(containing.length);
    expect(ids.toSorted()).toEqual(all.ids.filter((id) => !containing.includes(id)).sort());
  });

  test('where no minimum comes first, tries each kind and then unknown outcomes first, spreads over the points, and counts the rest', async () => {
    const { ids, levels } = await search({ depth: 1, maxTrials: 3, grep: 'model' });
    expect(ids.map((id) => /fail\.after|refuse/.exec(id)?.[0])).toEqual([
      'fail.after',
      'refuse',
      'fail.after',
    ]);
    expect(ids[0].split(':')[0]).not.toBe(ids[2].split(':')[0]);
    expect(levels[0]).toMatchObject({ plans: 15, ran: 3, notRun: 12 });
  });

  test('samples deeper plans by the seed', async () => {
    const sample = async (seed) => (await search({ depth: 1, sample: 120, seed })).ids.slice(15);
    const first = await sample(7);
    expect(first).toHaveLength(120);
    expect(first.some((id) => id.split('+').length > 2)).toBe(true);
    expect(await sample(7)).toEqual(first);
    expect(await sample(8)).not.toEqual(first);
  });

  test('shards cover every plan once', async () => {
    const shards = await Promise.all([1, 2, 3].map((index) => search({ shard: [index, 3] })));
    expect(shards.flatMap(({ ids }) => ids).sort()).toEqual((await search()).ids.sort());
  });

  test('--grep for a pair runs the plan that leads to it', async () => {
    const { ids } = await search({ grep: 'model/success/pay:refuse.before+release:fail.after.outage' });
    expect(ids).toEqual(['pay:refuse.before', 'pay:refuse.before+release:fail.after.outage']);
  });
});

describe('shrinking', () => {
  test('leaves a plan from which no fault can be removed', async () => {
    const runner = modelRunner(when('pay:refuse.before', 'release:fail.after'));
    const failing = runner.trialOf({
      input: 'success',
      faults: [
        { kind: 'fail', at: at('reserve'), side: 'after' },
        { kind: 'refuse', at: at('pay'), side: 'before' },
        { kind: 'fail', at: at('refund'), side: 'before' },
        { kind: 'fail', at: at('release'), side: 'after' },
      ],
    });
    const known = new Map([runner.clean, failing].map((trial) => [planKey(trial.plan), trial]));
    const failingTrials = await shrink(runner, known);
    expect(new Set(failingTrials.map(({ smallest }) => smallest.id))).toEqual(
      new Set(['model/success/pay:refuse.before+release:fail.after']),
    );
    // Alone, a fault in a compensation cannot fire, so it is not tried.
    expect(runner.ran.map(({ id }) => id)).not.toContain('model/success/release:fail.after');
  });
});

describe('findings', () => {
  const findings = async (bug) => {
    const { runner, known } = await search({ bug });
    return groupFindings(await shrink(runner, known), (id) => id);
  };

  test('are one for each cause, shown by the smallest plan', async () => {
    const found = await findings((faults) =>
      faults.flatMap(({ at, side }) =>
        side === 'after' && ['pay', 'release'].includes(at.activity) ? violation(at.activity) : [],
      ),
    );
    expect(found.map(({ id, plan }) => [id, plan.length])).toEqual([
      ['model/once/pay', 1],
      ['model/once/release', 2],
    ]);
    expect(found[0]).toMatchObject({ trial: 'model/success/pay:fail.after', trials: { length: 2 } });
  });

  test('are shown by an example that comes back, after a few tries at most', async () => {
    const { runner, known } = await search({ bug: (faults) => (faults.length > 0 ? violation('pay') : []) });
    const failingTrials = await shrink(runner, known);
    const commands = (id) => ({ replay: id });
    const confirmed = async (again) => {
      const [finding] = groupFindings(failingTrials, commands);
      await confirm(again, [[finding, 3]], failingTrials, commands);
      return finding;
    };

    const never = modelRunner();
    const first = await confirmed(never);
    expect([first.trial, first.reproduced, never.ran.length]).toEqual([
      never.ran[0].id,
      { times: 0, of: 3 },
      15,
    ]);

    const steady = never.ran.at(-1);
    expect(await confirmed(modelRunner(when(faultId(steady.plan.faults[0]))))).toMatchObject({
      trial: steady.id,
      replay: steady.id,
      reproduced: { times: 3, of: 3 },
      trials: first.trials,
    });
  });

  test('take in a trial that fits two causes, if only one of them shows elsewhere', async () => {
    const found = await findings(([fault]) =>
      fault?.kind !== 'refuse'
        ? []
        : fault.at.activity === 'reserve'
          ? violation('a', { orCause: 'b' })
          : violation('b'),
    );
    expect(found).toMatchObject([{ id: 'model/once/b', trials: { length: 3 } }]);
  });
});

test('an outage uses up a bounded retry policy, and outlasts the steps where there is no bound', () => {
  expect(outageLength(3, [3, 5])).toBe(3);
  expect(outageLength(undefined, [3, 5, undefined])).toBe(6);
  expect(outageLength(undefined, [1000])).toBe(4);
});
