import { describe, test } from 'vitest';
import { CORRECTED, LANGUAGES, pullRequest } from '../support/deploys.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

const CAUSES = {
  add: /takes other steps than the history that main wrote: it adds insure/,
  rename: /have charge in their histories, and the new code no longer calls it, but calls pay/,
  args: /main had already scheduled charge/,
  key: /make its idempotency key differently/,
};

describe.for(Object.keys(LANGUAGES))('%s', (language) => {
  const deploy = async (...given) => (await pullRequest(parent, language, ...given)).deploy();

  test.concurrent.for(Object.keys(CAUSES))(
    'a flawed %s is found, with its cause',
    async (name, { expect }) => {
      const { exitCode, report, stdout, stderr } = await deploy({ [name]: 'flawed' });
      expect(exitCode, stdout + stderr).toBe(1);
      for (const { why } of report.findings) expect(why, stdout).toMatch(CAUSES[name]);
    },
  );

  test.concurrent.for([CORRECTED, { key: 'corrected' }])('%j passes', async (change, { expect }) => {
    const { exitCode, report, stdout, stderr } = await deploy(change);
    expect(exitCode, stdout + stderr).toBe(0);
    expect(report.trials.length).toBeGreaterThan(15);
  });

  test.concurrent('a pinned workflow stays on its own code', async ({ expect }) => {
    const { exitCode, stdout, stderr, report } = await deploy(
      { add: 'flawed', pinned: true },
      { pinned: true },
    );
    expect(exitCode, stdout + stderr).toBe(0);
    expect(report.suites[0].notes.join()).toContain('Worker versioning pins trip');
  });
});

test('a pull request that adds a missing key is not blamed for the repeats of the code before it', async ({
  expect,
}) => {
  const { exitCode, report, stdout } = await (
    await pullRequest(parent, 'typescript', {}, { keyless: true })
  ).deploy();
  expect(exitCode, stdout).toBe(0);
  expect(report.skipped.map(({ reason }) => reason)).toContain(
    'the code of main does the same with no deploy',
  );
});
