// Each example through its own `search` script: as it is, and with its fix.patch applied to a copy.
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { readReport } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const output = scratchFolder();
const INSTALLED = ['node_modules', '.venv', '.postgres'];

/** For each example, a finding that its README shows, and the kind of fault in one of that finding's trials. */
const FLAWS = {
  go: ['orders/atomic/cancelled', 'cancel'],
  langgraph: ['tickets/a credit keeps to the policy', 'pool-exhaustion'],
  crewai: ['leads/budget', 'http-500'],
  'ai-sdk': ['stays/once/holdroom', 'repeated-tool-call'],
  'langgraph-js': ['stays/once/holdroom', 'repeated-tool-call'],
};

async function search(folder) {
  const run = join(output, basename(folder));
  const { exitCode, all } = await execa(join(folder, 'search'), ['--output', run], {
    cwd: folder,
    reject: false,
    all: true,
  });
  expect(existsSync(join(run, 'report.json')), all).toBe(true);
  return { exitCode, all, report: readReport(run) };
}

/** As deep in the checkout as the example, so that it finds the same packages. */
async function corrected(name) {
  const [from, to] = [resolve('examples', name), resolve('.saga-chaos', `${name}-corrected`)];
  rmSync(to, { recursive: true, force: true });
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from).filter((each) => each !== '.saga-chaos')) {
    if (INSTALLED.includes(entry)) symlinkSync(join(from, entry), join(to, entry));
    else cpSync(join(from, entry), join(to, entry), { recursive: true, preserveTimestamps: true });
  }
  await execa('patch', ['-p1', '--input', 'fix.patch'], { cwd: to });
  return to;
}

test('every example is searched', () => {
  expect(readdirSync('examples').sort()).toEqual(Object.keys(FLAWS).sort());
});

describe.each(Object.entries(FLAWS))('examples/%s:', (name, [finding, kind]) => {
  test('as it is, it fails for its own reason', async () => {
    const { exitCode, all, report } = await search(resolve('examples', name));
    const trials = report.findings.flatMap(({ id, trials }) => (id.startsWith(finding) ? trials : []));
    expect(exitCode, all).toBe(1);
    expect(trials.join('\n'), all).toContain(`:${kind}`);
  });

  test('with its fix, it passes', async () => {
    const { exitCode, all, report } = await search(await corrected(name));
    expect([exitCode, report.findings], all).toEqual([0, []]);
    expect(report.suites[0].unusedFaultKinds).not.toContain(kind);
  });
});
