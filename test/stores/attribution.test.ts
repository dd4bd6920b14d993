import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { entriesOf } from '../../dist/chaos/core/journal.js';
import { pointId } from '../../dist/chaos/core/plan.js';
import { readJournal } from '../../dist/chaos/store/run-folder.js';
import { commandIn, fixture } from '../support/cli.ts';
import { at } from '../support/journals.ts';
import { scratchFolder } from '../support/servers.ts';

const CALLS = {
  pay: ['select pay', 'insert public.payments'],
  reserve: ['commit', 'update public.stock n=-2'],
  spend: ['exec', 'update points value=-3'],
  record: ['insert lines', 'insert public.lines'],
  receipt: ['POST /receipts/:id', 'insert public.receipts'],
  hold: ['POST /holds', 'insert holds'],
};

const point = (activity, attempt = 1) => at(activity, attempt, { call: CALLS[activity][0], nth: 1 });
const change = (activity, attempt) => `${pointId(point(activity, attempt))} ${CALLS[activity][1]}`;

/** The journals of trials that each lose one activity's request or reply, side by side. */
async function journalsOf(activities, env, ...flags) {
  const folder = scratch.pop();
  const pinned = activities.flatMap((activity) =>
    ['request', 'reply'].map((side) => ({
      suite: 'stores',
      plan: { input: 'default', faults: [{ kind: 'reset-peer', at: point(activity), side }] },
    })),
  );
  writeFileSync(join(folder, 'saga-chaos.known.json'), JSON.stringify({ formatVersion: 1, pinned }));
  const suite = fixture('stores/stores.suite.ts');
  const run = await commandIn(folder).run(['run', suite, '--pinned', '--repeat', '1', ...flags], { env });
  expect(run.report?.trials.length, run.stderr).toBe(1 + pinned.length);
  return run.report.trials.map((trial) => readJournal(run.folder, trial));
}
const scratch = Array.from({ length: 4 }, scratchFolder);

function changesIn(journal) {
  return entriesOf(journal, 'changes').flatMap(({ at, changes }) =>
    changes.map(({ kind, table, amounts = {} }) =>
      [pointId(at), kind, table, ...Object.entries(amounts).map((pair) => pair.join('='))].join(' '),
    ),
  );
}

/** What the stores really hold of a trial. */
function truth({ plan: { faults } }, activities) {
  return activities.flatMap((activity) => {
    const { side } = faults.find(({ at }) => at.activity === activity) ?? {};
    return { request: [2], reply: [1, 2], undefined: [1] }[side].map((attempt) => change(activity, attempt));
  });
}

const WITHOUT_REDIS = Object.keys(CALLS).filter((activity) => activity !== 'spend');

test.each(['temporal', 'simulated'])(
  'on the %s engine, each change is laid on its own call, though trials share a pool and a server',
  async (engine) => {
    for (const journal of await journalsOf(['pay', 'reserve', 'receipt', 'hold'], {}, '--engine', engine)) {
      expect(changesIn(journal)).toEqual(truth(journal, WITHOUT_REDIS));
      const calls = entriesOf(journal, 'call');
      expect(calls.filter(({ logged }) => logged)).toEqual(
        calls.filter(({ protocol }) => protocol !== 'http'),
      );
      expect(entriesOf(journal, 'disturbed')).toEqual([]);
    }
  },
);

test("a worker's command has its changes read too, in Redis as well", async () => {
  for (const journal of await journalsOf(['pay', 'spend'], { COMMAND: '1', USE_REDIS: '1' })) {
    // The client sends its transaction again by itself, in the same attempt.
    const spent = changesIn(journal).filter((text) => text.startsWith('spend'));
    const [{ at, side } = {}] = journal.plan.faults;
    const again = change('spend').replace('exec', 'exec,2');
    const expected = { request: [again], reply: [change('spend'), again] };
    expect(spent).toEqual(at?.activity === 'spend' ? expected[side] : [change('spend')]);
    expect(changesIn(journal).filter((text) => !spent.includes(text))).toEqual(truth(journal, WITHOUT_REDIS));
  }
});

test('with a ledger, only the activities that it does not speak for have their changes read', async () => {
  for (const journal of await journalsOf(
    ['reserve'],
    { LEDGER: '1', USE_REDIS: '1' },
    '--engine',
    'simulated',
  )) {
    expect(changesIn(journal)).toEqual(truth(journal, ['reserve', 'spend', 'record']));
    const logged = entriesOf(journal, 'call').flatMap(({ at, logged }) => (logged ? at.activity : []));
    expect(new Set(logged)).toEqual(new Set(['reserve', 'spend', 'record']));
  }
});
