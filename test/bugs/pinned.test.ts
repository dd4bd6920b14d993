import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ADVICE } from './advice.ts';
import { distinct, PLANTED } from './planted.ts';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
let result;

beforeAll(async () => {
  const pinned = PLANTED.flatMap(({ suite, plan, contrast }) =>
    [plan, contrast ?? []].flat().map((plan) => ({ suite, plan })),
  );
  // As an editor on Windows would save it.
  writeFileSync(
    join(folder, 'saga-chaos.known.json'),
    `\uFEFF${JSON.stringify({ formatVersion: 1, pinned }, null, 2).replaceAll('\n', '\r\n')}`,
  );
  result = await commandIn(folder).run([
    'run',
    '--pinned',
    '--repeat',
    '1',
    ...PLANTED.map(({ suite }) => suite),
  ]);
});

test('every planted bug is pinned here, and together they exit 1', () => {
  const files = readdirSync('suites/bugs').filter((file) => file.endsWith('.ts'));
  expect(PLANTED.map(({ name }) => `${name}.ts`).sort()).toEqual(files.sort());
  expect([result.report.error, result.exitCode]).toEqual([undefined, 1]);
});

test.each(PLANTED)(
  '$name passes with no fault, and breaks $invariants under its plan',
  ({ suite, invariants, plan }) => {
    const { trials, findings } = result.report;
    expect(trials.find(({ id }) => id === `${suite}/success/clean`).verdict).toBe('passed');

    const [finding, ...others] = distinct(findings.filter((each) => each.suite === suite));
    expect([finding.invariant, ...finding.alsoBreaks].slice(0, invariants.length)).toEqual(invariants);
    expect(finding).toMatchObject({ plan: { length: plan.faults.length }, reproduced: { times: 1, of: 1 } });
    expect(others).toEqual([]);
  },
);

test.each(PLANTED)(
  "the finding of $name names its mistake and no other bug's, and its line",
  ({ name, suite }) => {
    const { advice, story, source } = result.report.findings.find((each) => each.suite === suite);
    expect(Object.keys(ADVICE).filter((bug) => ADVICE[bug][0].test(advice))).toEqual([name]);
    expect(story.join(' ')).toContain('We ');

    const [, file, line] = /(.*):(\d+)/.exec(source) ?? [];
    const text = file && readFileSync(join(folder, file), 'utf8').split('\n')[line - 1];
    expect(text).toEqual(ADVICE[name][1] && expect.stringContaining(ADVICE[name][1]));
  },
);
