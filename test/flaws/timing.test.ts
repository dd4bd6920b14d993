import { beforeAll, describe, expect, test } from 'vitest';
import { ENGINES } from '../../dist/chaos/core/trial.js';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';
import { suiteFile } from '../support/suite-files.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);

/** For each flawed saga: the plan that shows it, and words of its advice. */
const FOUND = {
  deadline: [/^charge:timer-first/, /runs on when it loses a race/],
  approval: [/^update:approve:message-delay/, /wait for the update approve ran out/],
  handler: [/^signal:extra:message-delay.until-charge\+/, /allHandlersFinished/],
  series: [/^signal:topUp(,2)?:message-delay.until-charge/, /once more just before the workflow returns/],
  signalled: [/^start:signalled:start-duplicate.open/, /delivers its signal again/],
};

const fileOf = (name, sound) =>
  suiteFile(
    folder,
    sound ? `${name}-sound` : name,
    { '{ timingSuite }': fixture('timing.ts') },
    `timingSuite('${name}', ${sound})`,
  );

describe.each(ENGINES)('on the %s engine', (engine) => {
  let report;
  const trialsOf = (suite) => report.trials.filter((trial) => trial.suite === suite);
  const findingsOf = (suite) => report.findings.filter((finding) => finding.suite === suite);

  beforeAll(async () => {
    const names = Object.keys(FOUND);
    const files = [
      ...names.map((name) => fileOf(name, false)),
      ...[...names, 'extra', 'expiring'].map((name) => fileOf(name, true)),
      fileOf('expiring', false),
    ];
    ({ report } = await run(['run', ...files, '--engine', engine, '--repeat', '1']));
  });

  test.each(Object.entries(FOUND))(
    'the flawed %s is found, and its finding shows both orders',
    (name, [plan, advice]) => {
      const findings = findingsOf(name);
      expect(findings.length).toBeGreaterThan(0);
      for (const finding of findings) {
        expect(finding.trial.split('/').at(-1)).toMatch(plan);
        expect(finding.advice).toMatch(advice);
        expect(finding.order.trial).not.toEqual(finding.order.clean);
      }
    },
  );

  test.each([...Object.keys(FOUND), 'extra', 'expiring'])('the sound %s passes its timing faults', (name) => {
    const verdicts = trialsOf(`${name}-sound`).map(({ verdict }) => verdict);
    expect([verdicts.length > 1, new Set(verdicts)]).toEqual([true, new Set(['passed'])]);
  });

  test('every plan fires, and the engines agree', () => {
    expect([report.error, report.skipped.map(({ id }) => id)]).toEqual([undefined, []]);
    for (const { name, notes } of report.suites)
      expect(notes.join().includes('Both engines ran'), name).toBe(engine === 'simulated');
  });

  test("the suite's execution time-out runs out in skipped time", () => {
    expect(findingsOf('expiring').map(({ id }) => id)).toEqual(['expiring/atomic/abandoned']);
  });

  test('no timer wins against an activity that would have given up by then', () => {
    const slow = trialsOf('deadline').flatMap(({ plan }) =>
      plan.faults.flatMap(({ kind, at }) => (kind === 'added-field' ? [] : at.activity)),
    );
    expect(new Set(slow)).toEqual(new Set(['charge']));
  });

  test('an unfinished handler is in the story, and a step that was rightly left out is in the summary', () => {
    expect(findingsOf('handler')[0].story.join(' ')).toContain('with the handler of extra unfinished');
    const { notes } = report.suites.find(({ name }) => name === 'extra-sound');
    expect(notes.join()).toContain('not held against it: book.');
    expect(notes.join()).toContain('turn on in faults: start-duplicate, message-duplicate');
  });
});
