import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { coverageLines } from '../../dist/chaos/reports/coverage-text.js';
import { coveredPlan } from '../../dist/chaos/run/covered-plan.js';
import { tooLittle } from '../../dist/chaos/run/extent.js';
import { coverage, report } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';
import { searchSaga } from '../support/service-saga.ts';

const calls = ['hold', 'pay', 'pack', 'ship', 'bill'];
const inputs = ['first', 'second'];
const sum = (levels, key) => levels.reduce((all, level) => all + (level[key] ?? 0), 0);
const causes = ({ findings }) =>
  Object.fromEntries(findings.map(({ id, causedBy }) => [id, causedBy.sort()]));

describe('a search that covers plans', () => {
  test.each([true, false])(
    'passes a sound saga in a third of the trials, and accounts for every plan (streams: %s)',
    async (streams) => {
      const [all, reduced] = [
        await searchSaga({ calls }, { inputs, streams, exhaustive: true }),
        await searchSaga({ calls }, { inputs, streams }),
      ];
      expect([all.ids, reduced.ids, reduced.notes, sum(all.levels, 'covered')]).toEqual([[], [], [], 0]);
      expect(reduced.ran.length).toBeLessThan(all.ran.length / 3);
      expect(reduced.levels.map(({ ran, covered, notRun }) => [ran + covered, notRun])).toEqual(
        all.levels.map(({ plans }) => [plans, 0]),
      );
      expect(sum(reduced.levels, 'shared')).toBe(reduced.trials.filter(({ shared }) => shared).length);
    },
  );

  test.each([
    ['a step with no key', { repeats: ({ activity }) => activity === 'pack' }],
    ['a compensation with no key', { repeats: ({ activity }) => activity === 'unpay' }],
    [
      'a key that only one input lacks',
      { repeats: ({ activity, input }) => activity === 'pay' && input === 'second' },
    ],
    [
      'a key that only one kind of fault loses',
      { repeats: ({ activity, fault }) => activity === 'ship' && fault.kind === 'limit-data' },
    ],
    [
      'a step that takes one status for a no',
      { gaveUp: ({ activity, fault }) => activity === 'bill' && fault.kind === 'http-503' },
    ],
    [
      'a compensation that takes one status for a no',
      { gaveUp: ({ activity, fault }) => activity === 'unhold' && fault.kind === 'http-503' },
    ],
    [
      'one of many catch blocks that a cancellation stops',
      { site: ({ failed }) => failed, cancellable: ({ failed }) => failed === 'ship' },
    ],
    [
      'the same, in a language whose call sites are not known',
      { site: () => undefined, cancellable: ({ failed }) => failed === 'ship' },
    ],
  ])('finds %s, by the same causes as one that covers none', async (_, bug) => {
    const all = await searchSaga({ calls, ...bug }, { inputs, exhaustive: true });
    expect(all.ids).not.toEqual([]);
    expect(causes(await searchSaga({ calls, ...bug }, { inputs }))).toEqual(causes(all));
  });
});

describe('an input that comes the same way as another', () => {
  const saga = { calls: calls.slice(0, 3), kills: true };
  const killedOn = ({ ran }, activity, side) =>
    ran
      .filter(({ plan: { faults } }) => faults.length === 1 && faults[0].kind === 'worker-kill')
      .flatMap(({ plan }) =>
        plan.faults[0].at.activity === activity && plan.faults[0].side === side ? plan.input : [],
      );

  test('has one kill at each activity, and every kill at its last step', async () => {
    const search = await searchSaga(saga, { inputs });
    const counts = saga.calls.map((activity) =>
      ['before', 'after'].map((side) => killedOn(search, activity, side).length),
    );
    expect(counts).toEqual([
      [1, 2],
      [1, 2],
      [2, 2],
    ]);
  });

  test('has every kill from where it goes its own way', async () => {
    const keyless = ({ activity, input }) => activity === 'hold' && input === 'second';
    const search = await searchSaga({ ...saga, keyless }, { inputs });
    expect(saga.calls.map((activity) => killedOn(search, activity, 'before').length)).toEqual([2, 2, 2]);
  });

  test('has every kill where the first input turned back at one', async () => {
    const gaveUp = ({ activity, fault }) => activity === 'pay' && fault.kind === 'worker-kill';
    expect(killedOn(await searchSaga({ ...saga, gaveUp }, { inputs }), 'pay', 'before').sort()).toEqual(
      inputs,
    );
  });
});

describe('a fault that an activity ignores', () => {
  const ignored = ({ at, side }) => ['pay', 'ship'].includes(at.activity) && at.call && side === 'reply';
  const saga = { calls, ignores: ({ activity }) => ['pay', 'ship'].includes(activity) };
  const spoilt = (faults) =>
    faults.filter((fault) => ignored(fault) && ['timeout', 'limit-data', 'reset-peer'].includes(fault.kind));

  test('is tried once or as an outage, as there is no retry for an outage to hit', async () => {
    const { trials } = await searchSaga(saga);
    const tried = trials.flatMap(({ plan }) => spoilt(plan.faults).filter(({ at }) => at.activity === 'pay'));
    expect(new Set(tried.map(({ kind }) => kind))).toEqual(new Set(['limit-data', 'reset-peer', 'timeout']));
    // Of the six plans, two may start before either has ended.
    expect(tried.length).toBeLessThanOrEqual(4);
  });

  test('shares a trial only with faults that are absorbed', async () => {
    const shared = (await searchSaga(saga)).trials.filter((trial) => trial.shared);
    expect(Math.max(...shared.map(({ plan }) => spoilt(plan.faults).length))).toBe(1);
  });
});

test('at depth 2, it finds what takes two faults, and runs a fraction of the plans', async () => {
  const saga = {
    calls: calls.slice(0, 3),
    // Once `hold` has had a lost reply retried, `pack` loses its key.
    repeats: ({ activity, memory }) =>
      activity === 'hold' ? !(memory.retried = true) : activity === 'pack' && memory.retried,
  };
  const byDefault = await searchSaga(saga);
  expect([byDefault.ids, byDefault.notes]).toEqual([
    [],
    [expect.stringMatching(/^Faults that pass singly broke once together, in shop\/first\/.*--depth 2/)],
  ]);
  const { ids, levels } = await searchSaga(saga, { depth: 2 });
  expect(ids).toEqual(['shop/once/pack']);
  const sound = await searchSaga({ calls: saga.calls }, { depth: 2 });
  expect(sound.ran.length).toBeLessThan(sum(sound.levels, 'plans') / 6);
  expect(sum(levels, 'notRun')).toBe(0);
});

test('the sample notices a breaker that one fault opens for another, and then every plan runs', async () => {
  // A worker's first retry of a lost reply has its effect again. That opens a breaker, under which calls carry keys.

  const repeats = ({ fault, memory, activity }) => {
    if (activity === 'hold') return !(memory.open = true);
    return fault.kind !== 'fail' && !fault.outage && !memory.open;
  };
  const saga = { calls, repeats };
  const all = await searchSaga(saga, { exhaustive: true });
  const reduced = await searchSaga(saga);
  expect(all.ids.length).toBeGreaterThan(3);
  expect(reduced.ids).toEqual(all.ids);
  expect(sum(reduced.levels, 'covered')).toBe(0);
  expect(reduced.notes).toEqual([
    expect.stringMatching(/^Every plan got a trial of its own, since shop\/\S+ broke once/),
  ]);
});

describe('a loop', () => {
  const loop = (items, more) => ({ calls: [...Array(items).fill('hold'), 'pay'], ...more });

  test('takes few more trials for 60 rounds than for 20', async () => {
    const [short, long] = [await searchSaga(loop(20)), await searchSaga(loop(60))];
    expect([short.ids, long.ids, sum(long.levels, 'notRun')]).toEqual([[], [], 0]);
    expect(long.levels[0].plans).toBeGreaterThan(2.8 * short.levels[0].plans);
    expect(long.ran.length).toBeLessThan(1.5 * short.ran.length);

    // Other rounds fail too, but only to check their covers.
    const undone = long.ran.flatMap(({ plan: { faults } }) =>
      faults[0]?.at.activity === 'hold' && faults[1]?.at.activity === 'unhold' ? faults[0].at.occurrence : [],
    );
    expect(new Set(undone)).toEqual(new Set([1, 2, 31, 60]));
  });

  test.each([
    [0, 'limit-data'],
    [10, 'limit-data'],
    [19, 'limit-data'],
    [7, 'fail'],
  ])('has its round %i tried with %s', async (round, kind) => {
    const repeats = ({ activity, item, fault }) =>
      activity === 'hold' && item === round && fault.kind === kind;
    expect((await searchSaga(loop(20, { repeats }), { depth: 1 })).ids).toEqual(['shop/once/hold']);
  });
});

describe('a long saga', () => {
  const steps = Array.from({ length: 32 }, (_, step) => `step${step}`);
  const sizes = ({ trials }) => trials.flatMap(({ shared }) => shared ?? []);

  test('has one more fault in a shared trial for each that has gone as expected, from ten up to thirty', async () => {
    const shared = sizes(await searchSaga({ calls: steps }, { depth: 1 }));
    expect(shared.filter((size, earlier) => size > 10 + earlier)).toEqual([]);
    expect(Math.max(...shared)).toBe(30);
  });

  test('has a bug found among so many faults, and only that', async () => {
    const repeats = ({ activity, fault }) => activity === 'step30' && fault.kind === 'limit-data';
    expect((await searchSaga({ calls: steps, repeats }, { depth: 1 })).ids).toEqual(['shop/once/step30']);
  });
});

test("a shared trial keeps within the suite's budget", async () => {
  const { trials, journals } = await searchSaga({ calls, budget: { calls: 7 } }, { depth: 1 });
  const spent = trials.flatMap((trial) =>
    trial.shared ? journals.get(trial).entries.filter(({ type }) => type === 'exchange').length : [],
  );
  expect(Math.max(...spent)).toBe(7);
});

test('a search that ends between a violated shared trial and its faults cannot pass', async () => {
  const repeats = ({ activity, fault }) => activity === 'ship' && fault.kind === 'limit-data';
  const stopAt = (ran) => ran.some(({ shared, verdict }) => shared && verdict === 'violated');
  const { ids, levels } = await searchSaga({ calls, repeats }, { maxTime: 60, stopAt });
  expect(ids).toEqual([]);
  expect(tooLittle(report({ stoppedBy: '--max-time', suites: [coverage({ levels })] }))).toMatch(
    /before it had tried a suspect fault at .*ship/,
  );
});

test('under a limit, the activities that changed code names come straight after the minimum', async () => {
  const { ran } = await searchSaga(
    { calls },
    { depth: 1, maxTrials: 20, exhaustive: true, changed: ['ship'] },
  );
  expect(new Set(ran.slice(11).map(({ plan }) => plan.faults[0].at.activity))).toEqual(new Set(['ship']));
});

const folder = scratchFolder();

test('the summary counts covered plans apart, and each is found by its id', async () => {
  const all = await searchSaga({ calls }, { exhaustive: true });
  const { trials, journals, levels } = await searchSaga({ calls });
  const run = report({ trials, suites: [coverage({ name: 'shop', levels })] });
  const [{ ran, plans, covered }] = levels;
  expect(coverageLines(run.suites[0], run)[0]).toBe(
    `Single faults: ran ${ran} of ${plans} plans; ${covered} covered by other trials.`,
  );

  mkdirSync(join(folder, 'journals'));
  for (const [index, trial] of trials.entries())
    writeFileSync(
      join(folder, (trial.journal = `journals/${index}.json`)),
      JSON.stringify(journals.get(trial)),
    );
  const untried = all.trials.filter(({ id }) => !trials.some((trial) => trial.id === id));
  for (const { id, plan } of [untried[0], untried.findLast(({ plan }) => plan.faults.length === 2)])
    expect(coveredPlan(folder, run, id).plan).toEqual(plan);
  expect(coveredPlan(folder, run, 'shop/first/hold:no-such-fault')).toBeUndefined();
});
