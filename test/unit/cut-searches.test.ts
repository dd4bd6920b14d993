import { describe, expect, test } from 'vitest';
import { Interruption } from '../../dist/chaos/core/errors.js';
import { trialId } from '../../dist/chaos/core/plan.js';
import { faultAt } from '../../dist/chaos/faults/fault-at.js';
import { htmlReport } from '../../dist/chaos/reports/html/page.js';
import { runReporters } from '../../dist/chaos/reports/reporters.js';
import { conclude } from '../../dist/chaos/run/conclude.js';
import { narrowedBy, stoppedBy } from '../../dist/chaos/run/extent.js';
import { mergeReports } from '../../dist/chaos/run/merge.js';
import { Search } from '../../dist/chaos/search/search.js';
import { at, journal, STEPS } from '../support/journals.ts';
import { coverage, finding, report, trial } from '../support/reports.ts';

const ONLY_FAILURES = {
  'run-twice': false,
  overlap: false,
  'worker-kill': false,
  'worker-cutoff': false,
  cancel: false,
};

/** A saga that runs `calls` in order, and on a failure undoes those that `undoes` picks from the ones it began. */
function actOut(
  plan,
  { steps = STEPS, calls = Object.keys(steps), reads, attempts = 2, undoes = (begun) => begun },
) {
  const [entries, counts] = [[], {}];
  const maximumAttempts = attempts === Infinity ? undefined : attempts;
  function strikes(point, edge) {
    const fault = faultAt(plan.faults, point, edge, maximumAttempts ?? 4);
    if (fault >= 0) entries.push({ type: 'fault-struck', at: point, fault }, { type: 'fault-fired', fault });
    return plan.faults[fault];
  }
  function activity(name) {
    const occurrence = (counts[name] = (counts[name] ?? 0) + 1);
    for (let number = 1; number <= attempts; number++) {
      const point = at(name, number, { occurrence });
      entries.push({ type: 'attempt-started', at: point, maximumAttempts, follows: Object.keys(counts) });
      let fault = strikes(point, 'before');
      if (!fault) entries.push({ type: 'attempt-ran', at: point, result: 'ok' });
      fault ??= strikes(point, 'after');
      entries.push({ type: 'attempt-ended', at: point });
      if (fault?.kind !== 'fail') return fault?.kind !== 'refuse';
    }
    return false;
  }
  const begun = calls.slice(0, calls.findIndex((name) => !activity(name)) + 1);
  if (begun.length > 0)
    for (const step of undoes(begun, plan).reverse()) if (steps[step]) activity(steps[step]);
  return journal({ faults: plan.faults, entries, steps, reads });
}

/** Runs a search of that saga as a run would, and concludes it. The clean trial is not counted in `maxTrials`. */
async function searched({ saga = {}, maxTrials = Infinity, cannotFire = () => false, ...options } = {}) {
  const trialOf = (plan) => {
    const id = trialId('shop', plan);
    return trial(id, cannotFire(id) ? 'skipped' : 'passed', {
      plan,
      faults: plan.faults.map(() => ({ fired: true })),
    });
  };
  const [clean, ran] = [trialOf({ input: 'success', faults: [] }), []];
  const runner = {
    journal: ({ plan }) => actOut(plan, saga),
    run: async (_, plans, { each }) =>
      plans.map(trialOf).map((ended) => (ran.push(ended), each(ended), ended)),
  };
  const limits = { trialsLeft: () => maxTrials - ran.length, stop: () => false, exhaustive: true };
  const search = new Search(
    runner,
    { suite: 'shop', seed: 1, faults: ONLY_FAILURES, ...limits, ...options },
    [clean],
  );
  await search.run();

  const suites = [coverage({ levels: search.levels })];
  const made = report({
    suites,
    trials: [clean, ...ran],
    shard: options.shard,
    narrowedBy: narrowedBy(options),
  });
  made.stoppedBy = stoppedBy(made, { ...options, maxTrials }, undefined);
  conclude(made, { known: { accepted: [] }, cleanOnly: false });
  return { ...made, ids: ran.map(({ id }) => id.replace('shop/success/', '')) };
}

/** The shortest search that passes. */
async function shortest(options) {
  for (let maxTrials = 1; maxTrials < 100; maxTrials++) {
    const run = await searched({ ...options, maxTrials });
    if (run.exitCode === 0) return run;
  }
}

const lastFaults = (ids) => ids.map((id) => id.split('+').at(-1)).sort();

describe('a search that is cut short', () => {
  test('passes only once each step and compensation has met a lost reply and a lasting failure', async () => {
    const { ids, stoppedBy } = await shortest();
    expect([
      stoppedBy,
      ...[0, 3, 6, 9].map((first) => lastFaults(ids.slice(first, first + 3))),
      ids.length,
    ]).toEqual([
      '--max-trials',
      ['pay:fail.after', 'reserve:fail.after', 'ship:fail.after'],
      ['pay:fail.after.outage', 'reserve:fail.after.outage', 'ship:fail.after.outage'],
      ['cancel-label:fail.after', 'refund:fail.after', 'release:fail.after'],
      ['cancel-label:fail.before.outage', 'refund:fail.before.outage', 'release:fail.before.outage'],
      12,
    ]);
  });

  test('names what it lacks, compensations that it has not come to as well', async () => {
    expect(await searched({ maxTrials: 3 })).toMatchObject({
      exitCode: 3,
      error:
        '--max-trials ended the search of shop before it had tried a lasting failure at cancel-label, pay, refund, ' +
        'release, reserve and ship, or a lost reply at cancel-label, refund and release. That is too little to pass. ' +
        'Raise --max-trials.',
    });
  });

  test('begins with a lost reply at each of forty steps', async () => {
    const steps = Object.fromEntries(
      Array.from({ length: 40 }, (_, index) => [`do${index}`, `undo${index}`]),
    );
    const { ids } = await searched({ saga: { steps }, maxTrials: 40, faults: {} });
    expect(ids.sort()).toEqual(
      Object.keys(steps)
        .map((step) => `${step}:fail.after`)
        .sort(),
    );
  });

  const PAY = { pay: null };
  test.each([
    [
      'a loop once',
      { saga: { steps: PAY, calls: Array(9).fill('pay') } },
      ['pay:fail.after', 'pay:fail.after.outage'],
    ],
    [
      'an unlisted activity, but no read',
      { saga: { steps: {}, calls: ['look', 'notify'], reads: ['look'] } },
      ['notify:fail.after', 'notify:fail.after.outage'],
    ],
    ['no retry of a step that has none', { saga: { steps: PAY, attempts: 1 } }, ['pay:fail.after']],
    [
      'a refusal where retries outlast any outage',
      { saga: { steps: PAY, attempts: Infinity } },
      ['pay:fail.after', 'pay:refuse.before'],
    ],
    [
      'other kinds in place of one that is off',
      { saga: { steps: PAY }, faults: { ...ONLY_FAILURES, fail: false, 'run-twice': true, cancel: true } },
      ['pay:refuse.before', 'pay:run-twice.before'],
    ],
    [
      'a compensation that only a refusal sets off',
      {
        saga: {
          steps: { pay: 'refund' },
          undoes: (begun, { faults }) => (faults[0].kind === 'refuse' ? begun : []),
        },
      },
      [
        'pay:fail.after',
        'pay:fail.after.outage',
        'pay:refuse.before',
        'refund:fail.after',
        'refund:fail.before.outage',
      ],
    ],
    [
      'each failure, before it gives up on a compensation that none sets off',
      { saga: { steps: { pay: 'refund' }, undoes: () => [] } },
      ['pay:fail.after', 'pay:fail.after.outage', 'pay:refuse.before'],
    ],
    [
      'another plan in place of one that cannot fire',
      { saga: { steps: PAY }, cannotFire: (id) => id.endsWith('fail.after.outage') },
      [
        'pay:fail.after',
        'pay:fail.after.outage',
        expect.stringMatching(/^pay:(fail.before.outage|refuse.before)$/),
      ],
    ],
    [
      'no compensation at depth 1',
      { saga: { steps: { pay: 'refund' } }, depth: 1 },
      ['pay:fail.after', 'pay:fail.after.outage'],
    ],
  ])('has to try %s', async (_, options, faults) => {
    const { ids } = await shortest(options);
    expect(lastFaults(ids.map((id) => id.replace(/,\d+/, '')))).toEqual(faults);
  });

  test('at depth 2 comes to the compensations straight after the single faults', async () => {
    expect((await shortest({ depth: 2 })).ids).toHaveLength(15 + 6);
  });

  test('in a shard owes only the plans of that shard, and with --grep none', async () => {
    for (const index of [1, 2, 3])
      expect((await shortest({ shard: [index, 3] })).ids.length).toBeLessThanOrEqual(12);
    expect((await shortest({ grep: 'pay' })).ids).toHaveLength(1);
  });

  test('does not pass on its pinned plans alone, and needs no excuse for a finding', () => {
    const exitWith = (findings) => {
      const made = report({ trials: [trial('pinned')], stoppedBy: '--max-time', findings });
      conclude(made, { known: { accepted: [] }, cleanOnly: false });
      return [made.exitCode, made.error];
    };
    expect([[], [finding('pinned', { causedBy: [] })]].map(exitWith)).toEqual([
      [3, expect.stringContaining('before its search began')],
      [1, undefined],
    ]);
  });
});

describe('stoppedBy', () => {
  const level = (notRun) => ({ name: 'single faults', plans: 2, ran: 2 - notRun, notRun });
  const runWith = (options, levels = [level(0)], error = undefined) => {
    const made = report({
      suites: [coverage({ levels })],
      trials: [trial('a')],
      narrowedBy: narrowedBy(options),
    });
    return { ...made, stoppedBy: stoppedBy(made, options, error) };
  };

  test.each([
    [undefined, '1 passed', runWith({ maxTrials: 9, shard: [1, 1] })],
    ['--max-trials', 'cut short by --max-trials', runWith({ maxTrials: 1, sample: 5 })],
    ['--grep', 'narrowed by --grep and --shard', runWith({ grep: 'a', shard: [1, 2] })],
    [
      '--max-time',
      'narrowed by --grep, and cut short by --max-time',
      runWith({ grep: 'a', maxTime: 9 }, [level(1)]),
    ],
    ['--pinned', 'narrowed by --pinned', runWith({ pinned: true }, [])],
    ['--last-failed', 'narrowed by --last-failed', runWith({ replay: [], lastFailed: true }, [])],
    ['replay', 'only a replay', runWith({ replay: [] }, [])],
    ['an interruption', 'cut short by an interruption', runWith({}, [level(1)], new Interruption())],
    ['a clean trial that did not pass', 'cut short by a clean trial that did not pass', runWith({}, [])],
  ])('is %s where the first line ends with "%s"', (cause, words, run) => {
    expect(run.stoppedBy).toBe(cause);
    expect(runReporters([], run, 'there').split('\n')[1].endsWith(words)).toBe(true);
    expect(htmlReport(run, () => journal()).includes(`whole search.</b> It was ${words}.`)).toBe(
      cause !== undefined,
    );
  });

  test('is absent from merged shards only if all are there, and each was whole', async () => {
    const [first, second, cut] = await Promise.all(
      [{ shard: [1, 2] }, { shard: [2, 2] }, { shard: [2, 2], maxTrials: 1 }].map(searched),
    );
    expect([[first, second], [first], [first, cut]].map((shards) => mergeReports(shards))).toMatchObject([
      { stoppedBy: undefined, exitCode: 0 },
      { stoppedBy: '--shard', exitCode: 3 },
      { stoppedBy: '--max-trials', exitCode: 3 },
    ]);
  });
});
