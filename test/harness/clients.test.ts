import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test.each([
  ['reset-peer.reply', ''],
  ['http-504.outage', 'yes'],
])('calls through fetch, undici, node:http and axios, HTTPS included, meet %s', async (fault, INTERCEPT) => {
  const { exitCode, report } = await run(['run', fixture('clients.ts'), '--grep', `:${fault}`], {
    env: { INTERCEPT },
  });
  const hit = report.trials.flatMap(({ plan, faults }) => (faults[0]?.fired ? plan.faults[0].at.call : []));
  expect(new Set(hit)).toEqual(
    new Set(['fetch', 'pool', 'agent', 'http', 'axios'].map((name) => `GET /${name}`)),
  );
  expect(exitCode).toBe(0);
});

test('a host that is neither loopback nor declared is refused before it is reached', async () => {
  const reach = (OUTSIDE) => run(['run', fixture('clients.ts'), '--list'], { env: { OUTSIDE } });
  const [refused, declared] = [await reach('undeclared'), await reach('declared')];
  expect([refused.exitCode, refused.stderr]).toEqual([
    2,
    expect.stringContaining('refused a connection to payments.test'),
  ]);
  expect(refused.stderr).not.toContain('was reached');
  expect([declared.exitCode, declared.stderr]).toEqual([0, expect.stringContaining('was reached')]);
  expect(declared.stdout.split('\n')).toContain('clients/default/act:get-outside:down');
});
