import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FAULT_KINDS } from '../../dist/chaos/faults/kinds.js';
import { commandIn, descendantsOf, fixture, survivorsOf } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run, start } = commandIn(folder);

function pinning(suite, faults) {
  const pinned = faults.map((fault) => ({ suite, plan: { input: 'success', faults: [fault] } }));
  writeFileSync(join(folder, suite), JSON.stringify({ formatVersion: 1, pinned }));
  return ['--pinned', '--known', suite];
}

const on = (event, kind, more) => ({ kind, at: at('reserve.done', 1, { event }), ...more });

test('through RabbitMQ, the order saga survives each kind of event fault, and no server is left', async () => {
  const faults = FAULT_KINDS.filter(({ target }) => target === 'event').flatMap(({ name, variants }) =>
    ['publish', 'deliver'].flatMap((type) =>
      variants({ type, followed: true, relays: 2, drifts: type === 'deliver' ? ['value'] : [] })
        .slice(-1)
        .map((variant) => on(type, name, variant)),
    ),
  );
  const running = start(['run', 'order-rabbitmq', ...pinning('order-rabbitmq', faults)]);
  await expect.poll(running.journals, { timeout: 500_000 }).toBeGreaterThan(0);
  const processes = await descendantsOf(running.child.pid);
  for (const name of ['beam', 'epmd', 'redis-server'])
    expect(processes.some(({ command }) => command.includes(name))).toBe(true);

  const { exitCode, report } = await running.done;
  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect([exitCode, report.trials.length]).toEqual([0, 11]);
  expect(report.trials.map(({ faults }) => faults[0]?.symptom).join()).toMatch(
    /overtook it.*hung up.*took over/,
  );
  await expect.poll(() => survivorsOf(processes)).toEqual([]);
});

test('a consumer that validates nothing dies of one drift, and diverges on another', async () => {
  const faults = ['key', 'value'].map((mode) => on('deliver', 'event-corrupt', { mode }));
  const args = [
    'run',
    fixture('flawed-events.ts'),
    '--concurrency',
    '1',
    ...pinning('flawed-events', faults),
  ];
  const { exitCode, report } = await run(args, { env: { FLAW: 'trusting' } });
  expect(report.findings).toMatchObject([
    { id: 'flawed-events/delivered/diverged', observed: expect.stringContaining('shipped twice') },
    { invariant: 'alive', observed: 'the consumer ended with exit code 1' },
  ]);
  expect(exitCode).toBe(1);
});

test('events that go round the interceptor are not a pass', async () => {
  const { exitCode, stderr } = await run(['run', fixture('flawed-events.ts')], { env: { FLAW: 'bypass' } });
  expect([exitCode, stderr]).toEqual([3, expect.stringContaining('crossed the event path')]);
});
