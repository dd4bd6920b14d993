import { beforeAll, describe, test } from 'vitest';
import { startTemporal } from '../../dist/chaos/servers/temporal.js';
import { commandIn, fixture, hearing } from '../support/cli.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';

const { start, run } = commandIn(scratchFolder());
const host = serverHost();
let sharing;

beforeAll(async () => {
  const { address, namespace } = await startTemporal(host);
  const server = ['--temporal', address, '--namespace', namespace];
  sharing = (name) => [fixture('flawed.ts'), ...server, '--share', name, '--concurrency', '2'];
});

const ending = ({ exitCode, stderr }) => `${exitCode} ${stderr}`;

describe.concurrent('a worker', () => {
  test('has to wait as the run does, and ends when the run has died', async ({ expect, onTestFinished }) => {
    // Its retries never end, so the run is still open whenever the workers come.
    const env = { FLAW: 'never-ends' };
    const leader = start(['run', ...sharing('doomed'), '--grep', 'act:fail.before'], { env });
    onTestFinished(() => leader.child.kill('SIGKILL'));
    const worker = start(['worker', ...sharing('doomed')], { env });
    await hearing(worker)('Joined');

    const patient = await run(['worker', ...sharing('doomed'), '--real-waits'], { env });
    expect(ending(patient)).toMatch(/^2 .*--real-waits to both/s);

    leader.child.kill('SIGKILL');
    expect(ending(await worker.done)).toMatch(/^3 .*led the run "doomed" has gone/s);
  });

  test('gives up on a run that does not come', async ({ expect }) => {
    expect(ending(await run(['worker', ...sharing('absent'), '--wait', '1']))).toMatch(
      /^2 .*No run with --share absent/s,
    );
  });

  test('whose own clean trial fails does not join', async ({ expect }) => {
    const broken = await run(['worker', ...sharing('any')], { env: { FLAW: 'nondeterministic' } });
    expect(ending(broken)).toMatch(/^[13] .*did not join the run/s);
  });
});
