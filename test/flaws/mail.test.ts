import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { project } from '../support/project.ts';
import { pythonEnvironment } from '../support/python.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
const LOST = ['--grep', 'smtp-mail:reset-peer.reply', '--repeat', '1'];

test.each(['temporal', 'simulated'])(
  'on %s, only the mail with no Message-ID of its own is sent twice',
  async (engine) => {
    const { report } = await commandIn(parent).run([
      'run',
      fixture('hosted/mail.ts'),
      '--engine',
      engine,
      ...LOST,
    ]);
    const hit = report.trials.flatMap(({ plan, faults }) =>
      faults[0]?.fired ? plan.faults[0].at.activity : [],
    );
    expect(new Set(hit)).toEqual(new Set(['receipt', 'secure', 'pooled']));
    expect(report.findings).toMatchObject([{ id: 'mail/once/receipt' }]);
    expect(report.findings[0].observed).toBe('the stand-in applied SMTP mail 2 times');
    expect(report.findings[0].advice).toContain('Message-ID');
    expect(report.questions).toEqual([]);
  },
);

test("init plays a Python worker's mail server, and a host on an unusual port, with no codec", async () => {
  const files = ['mailer.py', 'requirements.txt'].map((name) => [
    name,
    readFileSync(fixture(`python/${name}`), 'utf8'),
  ]);
  const folder = project(parent, Object.fromEntries(files));
  symlinkSync(await pythonEnvironment(fixture('python/requirements.txt')), join(folder, '.venv'));
  const { cli, run } = commandIn(folder);

  const { exitCode, stderr } = await cli(['init']);
  expect(exitCode, stderr).toBe(0);
  const suite = readFileSync(join(folder, 'Receipt.suite.ts'), 'utf8');
  expect(suite.match(/'\S+:\d+': true/g)).toEqual(["'profiles:8082': true", "'smtp.mail.test:587': true"]);

  const { report } = await run(['run', ...LOST]);
  expect(report.findings).toMatchObject([{ observed: 'the stand-in applied SMTP mail 2 times' }]);

  expect(JSON.stringify(report)).not.toContain('/v1/traces');

  const reading = suite.replace(/outcome: .*/, "outcome: ({ result }) => (result ? 'failed' : 'completed'),");
  writeFileSync(join(folder, 'Receipt.suite.ts'), reading);
  expect((await cli(['run', '--list'])).stderr).toContain(
    'outcome reads a result that is encoded as binary/wrapped',
  );
});
