import { expect, test } from 'vitest';
import { CORRECTED, pullRequest } from '../support/deploys.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();

test('a deploy between an attempt and its retry finds a changed key, replays, and leaves the checkout alone', async () => {
  const { deploy, run, git } = await pullRequest(parent, 'typescript', { key: 'flawed' });
  const state = () => Promise.all([git('diff'), git('status', '--short'), git('worktree', 'list')]);
  const before = await state();
  const { exitCode, report, folder } = await deploy();

  expect([exitCode, report.findings.map(({ id }) => id)]).toEqual([1, ['trip/once/charge']]);
  const [{ trial, why }] = report.findings;
  expect(trial).toBe('trip/default/charge:fail.after+charge@2:deploy.before');
  expect(why).toContain('make its idempotency key differently');
  expect(await state()).toEqual(before);

  const replayed = await run(['replay', trial, '--run', folder, '--repeat=1']);
  expect(replayed.report.replayed).toEqual([{ trial, result: 'still there' }]);
});

test('an added step, a new name and new arguments pass once each is made safe', async () => {
  const { exitCode, report, stdout } = await (await pullRequest(parent, 'typescript', CORRECTED)).deploy();
  expect(exitCode, stdout).toBe(0);
  expect(report.trials.map(({ id }) => id.replace('trip/default/', ''))).toEqual(
    expect.arrayContaining([
      'book:deploy.before',
      'book:deploy.after.waiting',
      'charge:fail.after+charge@2:deploy.before',
      'charge:fail.after.outage+charge@3:deploy.after',
      'charge:fail.after.outage+refund:fail.after+refund@2:deploy.before',
    ]),
  );
});

test('a ref that git does not know is refused by name', async () => {
  const { run } = await pullRequest(parent, 'typescript', {});
  const { exitCode, stderr } = await run(['run', '--deploy-from=nowhere']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('git knows no commit "nowhere"')]);
});
