// Plans in which the first fault changes the ground for the second.
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { scratchFolder } from '../support/servers.ts';

const { run } = commandIn(scratchFolder());

async function tried(plan, engine) {
  const id = `order/${plan}`;
  const { exitCode, report, stdout } = await run([
    'run',
    'order',
    '--engine',
    engine,
    '--depth',
    '2',
    '--grep',
    id,
  ]);
  expect(stdout.includes('Both engines ran'), stdout).toBe(engine === 'simulated');
  expect(exitCode).toBe(0);
  return report.trials.find((each) => each.id === id);
}

test('a fault lands in the undoing that a late write of the record sets off', async () => {
  expect(
    await tried(
      'success/recordCompensations:execution-timeout.before+reserve.undo:post-releases:timeout.reply',
      'temporal',
    ),
  ).toMatchObject({ verdict: 'passed', compensations: ['reserve.undo'] });
});

test('a local activity that has outlasted its workflow task runs again after a kill', async () => {
  expect(
    await tried(
      'success/recordCompensations:overlap.before+recordCompensations@2:worker-kill.after',
      'simulated',
    ),
  ).toMatchObject({ verdict: 'passed', outcome: 'completed' });
});

test('a crowd fills the pool of a worker that has just started', async () => {
  const { faults } = await tried(
    'success/reserve.hold:worker-kill.after+reserve.hold@2:pool-exhaustion.before',
    'temporal',
  );
  expect(faults[1].symptom).toMatch(/^12 callers filled the pool/);
});

test('a reset during the retry of a workflow task goes back to a task that Temporal has stored', async () => {
  const { verdict, faults } = await tried(
    'out-of-stock/recordCompensations:worker-kill.after+recordCompensations@2:reset.before',
    'temporal',
  );
  expect([verdict, faults[1].symptom]).toEqual(['passed', 'a new run began at event 3']);
});
