import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FAULT_KINDS } from '../../dist/chaos/faults/kinds.js';
import { TIMING_TARGETS } from '../fixtures/races.ts';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

test("npm start's sample passes, with every kind of failure fired and every compensation seen", async () => {
  const args = JSON.parse(readFileSync('package.json', 'utf8')).scripts.start.split('main.js ')[1].split(' ');
  // A run uses no server that it was not given by a flag.
  const env = { TEMPORAL_ADDRESS: 'not an address', DATABASE_URL: 'not a url' };
  const { exitCode, stdout, report } = await run([...args, '--table'], { env });

  expect(report.trials.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect(exitCode).toBe(0);
  expect(report).toMatchObject({ formatVersion: 1, findings: [], durationMs: expect.any(Number) });
  expect(report.trials.length).toBeGreaterThan(FAULT_KINDS.length);

  const faults = report.trials.flatMap(({ faults }) => faults);
  expect(faults.every(({ fired, symptom }) => fired && symptom)).toBe(true);
  // The order saga has no branch, timer, message or heartbeat for a timing fault to move.
  const failures = FAULT_KINDS.filter(
    ({ name, target, service }) =>
      ![...TIMING_TARGETS, 'deploy', 'world'].includes(target) && (!service || name === 'added-field'),
  );
  expect(new Set(faults.map(({ kind }) => kind))).toEqual(new Set(failures.map(({ name }) => name)));
  expect(report.trials.map(({ outcome }) => outcome)).toEqual(
    expect.arrayContaining(['completed', 'compensated', 'terminated', 'timed-out']),
  );
  expect(report.trials.find(({ id }) => id === 'order/undeliverable/clean').compensations).toEqual([
    'ship.undo',
    'pay.undo',
    'reserve.undo',
  ]);

  expect(stdout).toMatch(/reserve.hold +pay.charge +ship.label .* reserve.undo +pay.undo +ship.undo/);
  expect(stdout).toMatch(/Single faults: ran \d+ of [\d,]+ plans; [\d,]+ cut off by --max-trials/);
  expect(stdout).toMatch(/Without --max-trials, a run adds at least [\d,]+ plans/);
});
