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

test.each([
  ['order-kafka', 'kafka.Kafka'],
  ['order-kinesis', 'kinesis-main'],
])('%s survives each kind of event fault, and no server is left', async (suite, server) => {
  const faults = FAULT_KINDS.filter(({ target }) => target === 'event').flatMap(({ name, variants }) =>
    ['publish', 'deliver'].flatMap((type) =>
      variants({ type, log: true, followed: true, relays: 2, drifts: type === 'deliver' ? ['value'] : [] })
        .slice(-1)
        .map((variant) => on(type, name, variant)),
    ),
  );
  const running = start(['run', suite, ...pinning(suite, faults)]);
  await expect.poll(running.journals, { timeout: 500_000 }).toBeGreaterThan(0);
  const processes = await descendantsOf(running.child.pid);
  expect(processes.some(({ command }) => command.includes(server))).toBe(true);

  const { exitCode, report } = await running.done;
  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect([exitCode, report.trials.length]).toEqual([0, 11]);
  expect(report.trials.map(({ faults }) => faults[0]?.symptom).join()).toMatch(
    /later events waited.*took over/,
  );
  await expect.poll(() => survivorsOf(processes)).toEqual([]);
});

const flawed = (FLAW, ...faults) =>
  run(['run', fixture('flawed-brokers.ts'), ...pinning('flawed-brokers', faults)], { env: { FLAW } });

test('a Kafka consumer that commits its offset first loses an event when it is killed', async () => {
  const { exitCode, report } = await flawed('kafka', on('deliver', 'consumer-kill', { side: 'before' }));
  expect([exitCode, report.findings.map(({ id }) => id)]).toEqual([1, ['flawed-brokers/delivered/lost']]);
});

test('a Kinesis consumer with no inbox applies a copy, and a lost acknowledgement is no pass there', async () => {
  const faults = [
    on('deliver', 'event-duplicate', { mode: 'late' }),
    on('deliver', 'event-drop', { side: 'reply' }),
  ];
  const { report } = await flawed('kinesis', ...faults);
  expect(report.findings.map(({ invariant }) => invariant)).toContain('once');
  expect(report.trials.find(({ id }) => id.includes('event-drop'))).toMatchObject({
    verdict: 'inconclusive',
    reason: expect.stringContaining('no symptom was seen'),
  });
});
