import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { entriesOf } from '../../dist/chaos/core/journal.js';
import { readJournal } from '../../dist/chaos/store/run-folder.js';
import { commandIn, fixture } from './cli.ts';
import { at } from './journals.ts';
import { project } from './project.ts';
import { pythonProject } from './python.ts';

/** A project whose saga publishes one seeded post. `env` chooses its stores and its worker. */
export async function seededProject(parent, env) {
  const files = readdirSync(fixture('seeded')).map((name) => [
    name,
    readFileSync(join(fixture('seeded'), name), 'utf8'),
  ]);
  const folder = await (env.PYTHON ? pythonProject : project)(parent, Object.fromEntries(files));
  for (const name of ['pg', 'mysql2', 'libsql', 'ioredis'])
    symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name));
  const { run } = commandIn(folder);
  return { folder, run: (...args) => run(args, { env }) };
}

export const lostReply = (call) => ({
  kind: 'reset-peer',
  at: at('publish', 1, { call, nth: 1 }),
  side: 'reply',
});
export const FAILS_AFTER = { kind: 'fail', at: at('publish'), side: 'after' };
export const KILLED_AFTER = { kind: 'worker-kill', at: at('publish'), side: 'after' };

/** Runs each fault on both inputs. Each makes `publish` run twice, which only the corrected one may. */
export async function expectOnlyTheFlawFound({ folder, run }, faults, ...flags) {
  const pinned = ['flawed', 'corrected'].flatMap((input) =>
    faults.map((fault) => ({ suite: 'posts', plan: { input, faults: [fault] } })),
  );
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const ran = await run('run', 'posts.suite.ts', '--pinned', '--repeat', '1', ...flags);
  const trials = ran.report?.trials ?? [];
  expect(trials.length, ran.stdout + ran.stderr).toBe(2 + pinned.length);

  for (const trial of trials) {
    const repeats = trial.plan.input === 'flawed' && trial.plan.faults.length > 0;
    const published = entriesOf(readJournal(ran.folder, trial), 'changes')
      .flatMap(({ at, changes }) => changes.map((change) => ({ ...at, ...change })))
      .filter(({ activity }) => activity === 'publish')
      .map(({ attempt, kind, table, amounts }) =>
        [attempt, kind, table.replace('public.', ''), amounts?.credits].join(' ').trim(),
      );
    const once = (attempt) => [`${attempt} insert publications`, `${attempt} update accounts -1`];
    expect(
      [trial.outcome, trial.verdict, trial.violations[0]?.invariant, published.sort()],
      `${trial.id} ${trial.reason}`,
    ).toEqual(
      repeats
        ? ['completed', 'violated', 'once', [...once(1), ...once(2)]]
        : ['completed', 'passed', undefined, once(1)],
    );
  }
  return ran;
}
