// Which runs of a workflow are one saga, and so share keys.
import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { startReconciler } from 'saga-chaos/activity';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { first, gate, refuse, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
/** A workflow in here writes its history and its row as the releases did. */
const unpatched = new Set();
let bed;
beforeAll(async () => {
  bed = await sagaBed(host, {
    patchActivationCallback: ({ workflowInfo }) => !unpatched.has(workflowInfo.workflowId.split(' ')[0]),
  });
  const reconciler = startReconciler({ db: bed.db, client: bed.client, intervalMs: 200, idleMs: 0 });
  host.onClose(() => reconciler.stop());
});

const renew = (options, script, more) => bed.start('renewal', script, { options, ...more });
const retry = { initialInterval: 1 };
const inTurn =
  (...answers) =>
  (count) =>
    answers[count - 1];
const outcome = async ({ handle }) => (await handle.result()).outcome;
const resetToStart = async (run) => (await run.resetPoints())[0]();
const failureOf = ({ handle }) =>
  handle.result().catch((error) => {
    while (error.cause) error = error.cause;
    return error.type;
  });

/** The calls of a step, as a letter for each distinct key. */
function keys({ calls }, call = 'a') {
  const all = calls.flatMap(({ name, context }) => (name === call ? context.stepKey : []));
  return all.map((key) => 'ABCD'[[...new Set(all)].indexOf(key)]).join('');
}

async function again(run, input) {
  await run.handle.result();
  await run.submit(input);
}

describe('a new start of a workflow id', () => {
  test.each([{}, { id: 'same' }, { children: 1 }])(
    'does its work under new keys, with %j',
    async (options) => {
      const run = await renew(options);
      await again(run);
      await run.handle.result();
      await resetToStart(run);
      expect([await outcome(run), keys(run)]).toEqual(['completed', 'ABB']);
    },
  );

  test('can succeed where the last was undone, and needs none of its record', async () => {
    const run = await renew({}, { a: first(refuse) });
    await again(run);
    expect(await outcome(run)).toBe('completed');
    await run.loseRecord();
    await again(run);
    expect([await outcome(run), keys(run)]).toEqual(['completed', 'ABC']);
  });

  test('does not keep the reconciler from undoing a terminated one', async () => {
    const [old, young] = [gate(), gate()];
    const script = { b: (count) => (count === 1 ? old : young).wait() };
    const run = await renew({}, script, { workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
    await old.reached;
    await run.submit();
    await young.reached;
    old.open();
    await expect.poll(run.names).toContain('undo a');
    young.open();
    const [dead] = run.calls;
    const undone = run.calls.filter(({ name }) => name === 'undo a').map(({ context }) => context.stepKey);
    expect([await outcome(run), keys(run), undone]).toEqual(['completed', 'AB', [dead.context.key]]);
  });

  test('is the same saga under the same `idempotencyKey`, which takes no other input', async () => {
    const run = await renew({ idempotencyKey: 'may' });
    await again(run);
    expect([await outcome(run), keys(run)]).toEqual(['completed', 'AA']);
    await again(run, 'another');
    expect(await failureOf(run)).toBe('SagaIdReused');

    const june = await renew({ idempotencyKey: 'june' }, {}, { id: run.id });
    await june.handle.result();
    expect(keys({ calls: [...run.calls, ...june.calls] })).toBe('AAB');
  });

  test('fails with an empty `idempotencyKey`', async () => {
    expect(await failureOf(await renew({ idempotencyKey: '' }))).toBe('TypeError');
  });
});

test.each([{}, { children: 1 }])('a retry, and a reset of it, keep the keys, with %j', async (options) => {
  const run = await renew({ asks: true, ...options }, { after: inTurn('fail') }, { retry });
  await run.handle.result();
  await resetToStart(run);
  expect([await outcome(run), keys(run)]).toEqual(['completed', 'AAA']);
});

test('each child that a parent starts under one id has its own keys, and keeps them after a reset', async () => {
  const run = await renew({ children: 2 });
  await run.handle.result();
  await resetToStart(run);
  expect([await outcome(run), keys(run)]).toEqual(['completed', 'ABAB']);
});

test('each tick of a cron schedule has its own keys, which its retry keeps', async () => {
  const script = { after: inTurn('go', 'fail') };
  const run = await renew({ asks: true }, script, { cronSchedule: '@every 1s', retry });
  onTestFinished(() => run.handle.terminate());
  await expect.poll(() => keys(run)).toMatch(/^ABB/);
});

test.each([
  ['a retry', { before: inTurn('go', 'fail') }, {}],
  ['a child', {}, { children: 1 }],
])('after continue-as-new, %s does not repeat a saga unasked', async (_, script, options) => {
  const run = await renew(
    { asks: true, ...options },
    { after: inTurn('continue'), ...script },
    options.children ? {} : { retry },
  );
  expect([await failureOf(run), keys(run)]).toEqual(['SagaIdReused', 'A']);
});

describe('a saga that an earlier release began', () => {
  async function released(options, script, more) {
    const id = randomUUID();
    unpatched.add(id);
    const run = await renew(options, script, { id, ...more });
    return { ...run, upgrade: () => unpatched.delete(id) };
  }

  test.each([{}, { children: 1 }])(
    'keeps its keys after a reset to its start, and a new start gets others, with %j',
    async (options) => {
      const run = await released(options);
      await run.handle.result();
      run.upgrade();
      await resetToStart(run);
      await again(run);
      await run.handle.result();
      await resetToStart(run);
      expect([await outcome(run), keys(run)]).toEqual(['completed', 'AABB']);
    },
  );

  test('keeps its keys in a retry', async () => {
    const run = await released({ asks: true }, { after: first(() => (run.upgrade(), 'fail')) }, { retry });
    expect([await outcome(run), keys(run)]).toEqual(['completed', 'AA']);
  });

  test('is repeated by a start whose `idempotencyKey` is the workflow id', async () => {
    const run = await released({});
    await run.handle.result();
    run.upgrade();
    const resent = await renew({ idempotencyKey: run.id }, {}, { id: run.id });
    expect([await outcome(resent), keys({ calls: [...run.calls, ...resent.calls] })]).toEqual([
      'completed',
      'AA',
    ]);
  });

  test('loses its inputs once it has closed, and its hash once it cannot be reset', async () => {
    const run = await released({}, { b: refuse });
    await run.handle.result();
    await expect.poll(async () => (await run.record()).compensations).toEqual({});
    expect((await run.record()).input_hash).toHaveLength(64);
    await (await run.resetPoints())[1]();
    expect(await outcome(run)).toBe('compensated');

    await sql`update saga_chaos.sagas set updated_at = now() - interval '25 hours' where workflow_id = ${run.id}`.execute(
      bed.db,
    );
    await expect.poll(run.record).toMatchObject({ compensations: {}, input_hash: '', restored: false });
  });
});

test('code of an earlier release fails rather than repeat a newer saga under other keys', async () => {
  const run = await renew({});
  await run.handle.result();
  unpatched.add(run.id);
  await resetToStart(run);
  expect([await failureOf(run), keys(run)]).toEqual(['SagaIdReused', 'A']);
});
