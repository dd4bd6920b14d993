// Work that the harness cannot see is not passed when what it can see speaks against that.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const folder = scratchFolder();
const { run } = commandIn(folder);
const RETRIED = ['hold', 'release', 'archive'];

async function doubtsWith(env) {
  const pinned = RETRIED.map((activity) => ({
    suite: 'unseen',
    plan: { input: 'default', faults: [{ kind: 'fail', at: at(activity), side: 'after' }] },
  }));
  writeFileSync(join(folder, 'known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const { report, stderr } = await run(['run', fixture('unseen.ts'), '--pinned', '--known', 'known.json'], {
    env,
  });
  expect(report.trials, stderr).toHaveLength(1 + RETRIED.length);
  return RETRIED.map((activity) => {
    const { verdict, doubts } = report.trials.find(({ plan }) => plan.faults[0]?.at.activity === activity);
    return doubts?.map(({ topic, seen }) => `${topic}: ${seen}`).join() || verdict;
  });
}

test('a compensation that says no, and a reader that also writes a file, are asked about', async () => {
  expect(await doubtsWith({ FLAWED: '1' })).toEqual([
    'unseen: release made no write that we can read, and did not return what it does in its other runs. So it may not have undone hold.',
    'passed',
    'repeat: archive ran 2 times. It changed a file or started a process, and we cannot read what that did.',
  ]);
});

test('a repeat that finds nothing left to undo passes, and so does a file that is removed again', async () => {
  expect(await doubtsWith({})).toEqual(['passed', 'passed', 'passed']);
});
