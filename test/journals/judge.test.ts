// The judge, on the journals of real trials. `npm run record:journals` writes those again.
import { describe, expect, test } from 'vitest';
import { commandsFor } from '../../dist/chaos/core/commands.js';
import { INVARIANTS } from '../../dist/chaos/invariants/invariants.js';
import { ownInvariant } from '../../dist/chaos/invariants/own.js';
import { verdictOf } from '../../dist/chaos/invariants/verdict.js';
import { trialDetail } from '../../dist/chaos/reports/trial-detail.js';
import { explainFindings } from '../../dist/chaos/run/explain-findings.js';
import { findingsIn } from '../../dist/chaos/search/findings.js';
import { trialOf } from '../../dist/chaos/trial/run-trial.js';
import { ADVICE } from '../bugs/advice.ts';
import { distinct, PLANTED } from '../bugs/planted.ts';
import { FOUND } from '../sagas/sagas.ts';
import { report } from '../support/reports.ts';
import { readSet, SETS } from './saved.ts';

function judgeSet(name) {
  const { off, trials: saved } = readSet(name);
  const trials = saved.map(({ suite, journal }) => {
    const own = [journal, journal.second ?? []]
      .flat()
      .flatMap(({ entries }) => entries.flatMap(({ invariant }) => invariant ?? []));
    const invariants = [
      ...INVARIANTS.filter(({ name }) => !off[suite].includes(name)),
      ...[...new Set(own)].map(ownInvariant),
    ];
    return { ...trialOf(suite, { journal }), ...verdictOf(journal, invariants), journal };
  });
  const findings = Object.keys(off).flatMap((suite) =>
    findingsIn(
      trials.filter((each) => each.suite === suite),
      commandsFor(),
    ),
  );
  const run = report({ trials, findings });
  explainFindings(run, { journalOf: ({ journal }) => journal, log: (line) => expect.fail(line) });
  return run;
}

const runs = Object.fromEntries(Object.keys(SETS).map((name) => [name, judgeSet(name)]));
const of = (all, suite) => all.filter((each) => each.suite === suite);
const notPassed = ({ trials }) => trials.flatMap(({ id, verdict }) => (verdict === 'passed' ? [] : id));

describe.each(PLANTED)('$name', ({ name, invariants }) => {
  test('is one finding, whose advice names its mistake', () => {
    const [finding, ...others] = distinct(
      of(runs.planted.findings, name).map((each) => ({
        ...each,
        id: `bugs/${each.id}`,
        suite: `bugs/${name}`,
      })),
    );
    expect([finding.invariant, ...finding.alsoBreaks].slice(0, invariants.length)).toEqual(invariants);
    expect([finding.advice, others]).toEqual([expect.stringMatching(ADVICE[name][0]), []]);
  });

  test('is found with no ledger too', () => {
    const { findings, trials } = runs['planted-no-ledger'];
    expect(of(trials, name).find(({ faults }) => faults.length === 0).verdict).toBe('passed');
    const broken = of(findings, name).flatMap(({ invariant, alsoBreaks }) => [invariant, ...alsoBreaks]);
    // Its lost event is now also a write that its step did not make.
    expect(broken).toContain(name === 'dual-write' ? 'honest' : invariants[0]);
  });
});

test.each(['corrected', 'corrected-no-ledger', 'sagas-corrected'])('every trial of %s passes', (name) => {
  expect(runs[name].trials.length).toBeGreaterThan(40);
  expect(notPassed(runs[name])).toEqual([]);
});

test.each(Object.entries(FOUND))('the saga %s has the findings %j', (name, ids) => {
  expect(
    of(runs.sagas.findings, name)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(ids);
});

describe("a finding's heading, story, table and drawing", () => {
  const shown = Object.entries(runs).flatMap(([set, { trials, findings }]) =>
    findings.flatMap((finding) => {
      const trial = trials.find(({ id }) => id === finding.trial);
      const { cause, inSecond } = trial.violations.find(({ title }) => title === finding.title);
      const isAboutEffects =
        ['once', 'atomic', 'honest', 'no-late-effect'].includes(finding.invariant) &&
        !cause.startsWith('event/');
      return isAboutEffects && !inSecond
        ? { set, ...finding, cause, ...trialDetail(trial, trial.journal, findings) }
        : [];
    }),
  );

  test('are compared for many findings', () => expect(shown.length).toBeGreaterThan(35));

  test.each(shown)('name the same step in $set, $id', ({ activity, story, ledger, lanes, invariant }) => {
    const lane = lanes.find(({ name }) => name === activity);
    const names = [activity, ...lane.undoes];
    expect(lane.broke).toContain(invariant);
    expect(ledger.filter(({ name, differs }) => differs && names.includes(name))).not.toEqual([]);
    expect(names.filter((name) => story.join(' ').includes(name))).not.toEqual([]);
  });

  test.each(shown.filter(({ invariant }) => invariant === 'once'))(
    'count alike in $set, $id',
    ({ title, activity, story, ledger, lanes, inferred }) => {
      const lane = lanes.find(({ name }) => name === activity);
      const [seen, count] = /^.*?(\d+) (times|rows).*?(?=, where)/.exec(story.at(-1));
      const row = ledger.find(({ name, differs }) => differs && [activity, ...lane.undoes].includes(name));
      const type = lane.undoes.length > 0 ? 'undone' : 'done';
      const drawn = lane.bars.filter(({ effects }) => effects.includes(type));
      expect(title).toContain(activity);
      expect(Number(count)).toBeGreaterThan(1);
      if (inferred) expect(row.observed.toLowerCase()).toContain(seen.toLowerCase());
      else
        expect(row.observed.split(', then ').filter((each) => each.startsWith(type))).toHaveLength(
          Number(count),
        );
      expect(drawn.flatMap(({ effects }) => effects).length).toBeGreaterThanOrEqual(Number(count));
    },
  );

  test.each(shown.filter(({ missingUndos }) => missingUndos?.length))(
    'agree on what was left in $set, $id',
    ({ story, ledger, lanes, missingUndos }) => {
      const left = lanes.flatMap(({ name, undoes }) => (missingUndos.includes(name) ? undoes : []));
      expect(ledger.flatMap(({ name, differs }) => (differs ? name : [])).sort()).toEqual(left.sort());
      for (const step of left) {
        expect(story.at(-1)).toMatch(
          new RegExp(`(Still in effect|Ran, and not undone|In part): [^.]*${step}`),
        );
        expect(lanes.find(({ name }) => name === step).bars.flatMap(({ effects }) => effects)).not.toEqual(
          [],
        );
      }
    },
  );

  test("draw the tutorial's double charge as two charges", () => {
    const { lanes } = shown.find(({ id }) => id === 'trip/once/chargecard');
    expect(lanes.find(({ name }) => name === 'chargeCard').bars.map(({ effects }) => effects)).toEqual([
      ['done'],
      ['done'],
    ]);
  });
});
