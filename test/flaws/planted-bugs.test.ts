import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PLANTED } from '../bugs/planted.ts';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
let result;

beforeAll(async () => {
  const pinned = PLANTED.map(({ suite, plan }) => ({ suite, plan }));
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

    const [finding, ...others] = findings.filter((each) => each.suite === suite);
    expect([finding.invariant, ...finding.alsoBreaks].slice(0, invariants.length)).toEqual(invariants);
    expect(finding).toMatchObject({ plan: { length: plan.faults.length }, reproduced: { times: 1, of: 1 } });
    expect(others).toEqual([]);
  },
);
