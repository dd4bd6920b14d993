import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { extract } from 'tar';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runReporters } from '../../dist/chaos/reports/reporters.js';
import { pathInRepository } from '../../dist/chaos/store/repository.js';
import { commandIn } from '../support/cli.ts';
import { released } from '../support/released.ts';
import { coverage, EXPERIMENT, finding, report, trial } from '../support/reports.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const level = (more) => ({ name: 'single faults', plans: 1, ran: 1, filtered: 0, notRun: 0, ...more });
const LONG = `a/${'long '.repeat(30)}id`;

const failed = (more) =>
  report({
    exitCode: 1,
    suites: [
      coverage({
        levels: [level()],
        invariants: { checked: ['once'], notChecked: [{ name: 'ordered', why: 'needs events' }] },
      }),
    ],
    trials: [trial(LONG, 'violated')],
    findings: [
      finding(LONG, {
        story: ['pay ran.', 'It ran again. '.repeat(9)],
        why: 'No key.',
        fix: 'Send one.',
        source: 'src/flow.ts:18',
      }),
    ],
    ...more,
  });

test('the terminal has the verdict, the findings, what was checked and the next command, and the table on request', () => {
  const text = runReporters([], failed(), folder);
  expect(text).toMatch(
    /^\nFAILED .*\n\nx shop: [^]*1\. pay ran\.[^]*Where +src\/flow\.ts:18[^]*not checked: ordered \(needs events\)[^]*no fault hit: refund\.[^]*check with:\n +saga-chaos replay .*\n$/,
  );
  expect(
    [text, runReporters([], failed(), folder, { table: true })].map((each) => each.includes('A cell')),
  ).toEqual([false, true]);
});

test.each([
  ['run shop.suite.ts --depth 2', {}],
  ['run shop.suite.ts', { suites: [coverage({ levels: [level({ notRun: 1 })] })] }],
  ['replay --last-failed --run there', { exitCode: 3, trials: [trial('a', 'inconclusive')] }],
])('with no finding, the next command is %s', (next, more) => {
  const run = report({ suites: [coverage({ levels: [level()] })], trials: [trial('a')], ...more });
  expect(runReporters([], run, 'there').trim().split('\n').at(-1).trim()).toBe(`npx saga-chaos ${next}`);
});

test('a terminal gets colour unless NO_COLOR is set, and no line but a command is wider than it', () => {
  const { isTTY, columns, hasColors } = process.stdout;
  Object.assign(process.stdout, { isTTY: true, columns: 80, hasColors: () => true });
  onTestFinished(
    () => void (Object.assign(process.stdout, { isTTY, columns, hasColors }), vi.unstubAllEnvs()),
  );
  const [coloured, plain] = ['', '1'].map(
    (value) => (vi.stubEnv('NO_COLOR', value), runReporters([], failed(), folder)),
  );

  expect(coloured).toContain('\x1b[31mFAILED');
  expect(plain).toBe(stripVTControlCharacters(coloured));
  expect(plain.split('\n').filter(({ length }) => length > 80)).toEqual(
    Array(3).fill(expect.stringContaining(LONG)),
  );
});

test("JUnit and GitHub's annotation have the same story, and the annotation has its line from the repository's root", () => {
  mkdirSync(join(folder, '.git'));
  const project = pathInRepository(join(folder, 'services', 'shop'));
  vi.stubEnv('GITHUB_STEP_SUMMARY', '');
  const text = runReporters(['github', 'junit'], failed({ project }), folder);
  vi.unstubAllEnvs();
  expect(text).toMatch(
    /^::error file=services\/shop\/src\/flow\.ts,line=18,title=.*::What happened:%0A {2}1\. pay ran\..*Fix: Send one\./,
  );
  expect(readFileSync(join(folder, 'junit.xml'), 'utf8')).toMatch(
    /1\. pay ran\.[^]*Why: No key\.\nFix: Send one\.\nWhere:\n {2}src/,
  );
});

test('an experiment gets advice on the threshold that it missed', () => {
  expect(runReporters([], report({ exitCode: 1, experiments: [EXPERIMENT] }), folder)).toMatch(
    /Advice +Too few sagas completed/,
  );
});

test('report prints a moved run with commands for where it is now, and has its exit code', async () => {
  mkdirSync(join(folder, 'from CI'));
  await extract({ file: released('1762d3b', 'runs/finding.tar.gz'), cwd: join(folder, 'from CI'), strip: 1 });
  const { exitCode, stdout } = await commandIn(folder).cli(['report', 'from CI']);
  expect([exitCode, stdout.match(/(npx )?saga-chaos .*/g)]).toEqual([
    1,
    Array(3).fill(expect.stringMatching(/^npx saga-chaos (replay|ui) \S+ --run 'from CI'$/)),
  ]);
});
