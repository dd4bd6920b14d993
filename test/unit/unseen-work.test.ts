import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs, { appendFileSync, closeSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { open, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { expect, test } from 'vitest';
import { currentAttempt } from '../../dist/chaos/worker/attempt.js';
import { hookFiles } from '../../dist/chaos/worker/hooks/files.js';
import { LocalWork } from '../../dist/chaos/worker/local-work.js';
import { outlineResult } from '../../dist/chaos/worker/outline-result.js';
import { against, http, run, Saga, told } from '../support/observed.ts';
import { scratchFolder } from '../support/servers.ts';

const SUITE = { steps: { hold: 'release' }, reads: ['pay'], idempotent: ['hold', 'release'] };
const giving = (result, args = 'a', more) => ({
  args,
  returned: [outlineResult(result, inspect([args]))],
  ...more,
});
const released = (result, more) =>
  run('hold', [], { args: 'a' }).run('pay', [], more).run('release', [], giving(result));

test.each([
  [{ success: true }, { success: true }, { success: false }, true],
  [true, true, false, true],
  [{ status: 'released' }, { status: 'released' }, { status: 'failed' }, true],
  [{ id: 'r1' }, { id: 'r2' }, { error: 'no such hold' }, true],
  [undefined, undefined, { success: false }, true],
  [
    { success: true, at: 1, id: 'qwerty' },
    { success: true, at: 2, id: 'r2' },
    { success: true, at: 3, id: 'asdf' },
    false,
  ],
  [{ cached: true }, { cached: false }, { cached: true }, false],
])(
  'an unseen compensation that returns %j and %j, and then %j, is asked about: %s',
  (first, second, third, asked) => {
    const trial = released(third, { fault: 'refuse' });
    const journal = against([released(first), released(second)], trial, 'compensated', {
      ...SUITE,
      usually: 'compensated',
    });
    expect(told(journal)).toEqual(asked ? ['unseen? hold'] : []);
  },
);

const holding = () => run('hold', [], { args: 'a' }).run('hold', [], { args: 'b' });
const loop = (trial) => told(against(holding().run('pay'), trial, 'compensated', SUITE));

test("in a loop, it is compared with the other items' results", () => {
  const releasing = (success) =>
    holding()
      .run('pay', [], { fault: 'refuse' })
      .run('release', [], giving({ success }, 'b'))
      .run('release', [], giving({ success: true }));
  expect([loop(releasing(false)), loop(releasing(true))]).toEqual([['unseen? hold'], []]);
});

test('it may find nothing to undo for an item whose step failed', () => {
  const trial = run('hold', [], { args: 'a' })
    .run('hold', [], { args: 'b', fault: 'refuse' })
    .run('release', [], giving({ success: false }, 'b'))
    .run('release', [], giving({ success: true }));
  expect(loop(trial)).toEqual([]);
});

test.each([
  ['only reads', http('GET /rates')],
  ['writes under a key', http('POST /charges', { key: 'k' })],
])('the repeat of an activity that %s is asked about if it also changes a file', (_, call) => {
  const repeated = (changedLocally, suite) => {
    const trial = new Saga()
      .run('pay', [call], { changedLocally, fault: 'fail.after' })
      .run('pay', [call], { changedLocally });
    return told(against(run('pay', [call], { changedLocally }), trial, 'completed', suite));
  };
  expect([repeated(1), repeated(), repeated(1, { idempotent: ['pay'] })]).toEqual([['repeat? pay'], [], []]);
});

const folder = scratchFolder();
hookFiles();

test.each([
  ['appends to a file', true, (old) => appendFileSync(old, 'x')],
  ['makes a file', true, (_, fresh) => promisify(fs.writeFile)(fresh, 'x')],
  ['opens a file to write', true, async (old) => (await open(old, 'r+')).close()],
  ['streams to a file', true, (_, fresh) => once(fs.createWriteStream(fresh).end('x'), 'close')],
  ['replaces a file', true, (old, fresh) => writeFile(fresh, 'x').then(() => rename(fresh, old))],
  ['removes a file', true, (old) => rmSync(old)],
  ['starts a process', true, () => once(spawn('true'), 'exit')],
  ['waits for a process', true, () => execFileSync('true')],
  ['reads a file', false, (old) => [readFileSync(old), closeSync(openSync(old, 'r'))]],
  ['removes the file that it made', false, (_, fresh) => [writeFileSync(fresh, 'x'), rmSync(fresh)]],
  ['writes to a device', false, () => writeFileSync('/dev/null', 'x')],
])('a run that %s has changed something: %s', async (name, changed, work) => {
  const [old, fresh] = [join(folder, name), join(folder, `${name}, fresh`)];
  writeFileSync(old, '');
  const local = new LocalWork();
  await currentAttempt.run({ local }, () => work(old, fresh));
  expect(local.changedSomething).toBe(changed);
});
