import { createHash } from 'node:crypto';
import { resolveSaga, saga, sagaStatus } from 'saga-chaos/workflow';
import { beforeAll, describe, expect, test } from 'vitest';
import { first, gate, refuse, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
let start;
beforeAll(async () => void ({ start } = await sagaBed(host)));

const fail = () => Promise.reject(new Error('down'));
const failUntil = (last) => (count) => (count < last ? fail() : undefined);
const parked = (run) => run.status().toBe('needs-attention');

test('steps run in order, and can use earlier results', async () => {
  const { handle, calls, record } = await start('inTurn');
  expect(await handle.result()).toEqual({
    outcome: 'completed',
    results: { a: 'a done', b: 'b done', c: 'c done' },
  });
  expect(calls[1].input.after).toBe('a done'.length);
  expect(await record()).toMatchObject({ direction: 'forward', status: 'closed' });
});

test("a refusal is final, and undoes the steps in reverse, the refused one's included", async () => {
  const { handle, names } = await start('inTurn', { c: refuse });
  expect(await handle.result()).toEqual({
    outcome: 'compensated',
    failure: { cause: 'refused', step: 'c', message: 'no' },
  });
  expect(names()).toEqual(['a', 'b', 'c', 'undo c', 'undo b', 'undo a']);
});

test('a step is retried up to its bound, and a compensation beyond it', async () => {
  const { handle, names } = await start('inTurn', { a: fail, 'undo a': failUntil(6) });
  expect((await handle.result()).failure).toEqual({ cause: 'failed', step: 'a', message: 'down' });
  expect(names()).toEqual([...Array(3).fill('a'), ...Array(6).fill('undo a')]);
});

test('retries back off exponentially, each call with its own jitter', async () => {
  const { handle } = await start('inTurn', { c: refuse }, { options: { retryDelay: '50s' } });
  await handle.result();
  const policies = (await handle.fetchHistory()).events.flatMap(
    (event) => event.activityTaskScheduledEventAttributes?.retryPolicy ?? [],
  );
  const delays = policies.map(
    ({ initialInterval }) => 1000 * Number(initialInterval.seconds) + initialInterval.nanos / 1e6,
  );
  expect(policies.map(({ backoffCoefficient }) => backoffCoefficient)).toEqual(Array(6).fill(2));
  expect(delays.every((delay) => delay >= 25_000 && delay <= 50_000)).toBe(true);
  expect(new Set(delays).size).toBeGreaterThan(1);
});

test('a key is the SHA-256 of the causal chain, in every attempt', async () => {
  const { id, handle, calls } = await start('inTurn', { a: fail });
  await handle.result();
  const sha = (...chain) => createHash('sha256').update(JSON.stringify(chain)).digest('hex');
  const { runId } = await handle.describe();
  const [stepKey, undoKey] = ['forward', 'back'].map((direction) =>
    sha(sha(sha('default', id, 'test', null), runId), 'a', 'a', direction),
  );
  expect(calls.map(({ context }) => context)).toEqual([
    ...Array(3).fill({ key: stepKey, stepKey }),
    { key: undoKey, stepKey },
  ]);
});

test('a compensation is on record before its step starts', async () => {
  const b = gate();
  const { handle, record } = await start('inTurn', { b: b.wait });
  await b.reached;
  expect(Object.keys((await record()).compensations)).toEqual(['a', 'b']);
  b.open();
  await handle.result();
});

test('a cancellation waits for the running step, and then undoes it too', async () => {
  const b = gate();
  const { handle, names } = await start('inTurn', { b: b.wait });
  await b.reached;
  await handle.cancel();
  await handle.query(sagaStatus);
  expect(names()).toEqual(['a', 'b']);
  b.open();
  expect((await handle.result()).failure.cause).toBe('cancelled');
  expect(names()).toEqual(['a', 'b', 'undo b', 'undo a']);
});

test('the deadline unwinds the saga', async () => {
  const { handle, names } = await start(
    'inTurn',
    { a: fail },
    { options: { deadline: '3s', retryDelay: '1h' } },
  );
  expect((await handle.result()).failure.cause).toBe('deadline');
  expect(names().at(-1)).toBe('undo a');
});

test("an error in a step's input function unwinds the saga", async () => {
  const { handle, names } = await start('inTurn', { a: () => null });
  expect((await handle.result()).failure).toMatchObject({ cause: 'failed', step: 'b' });
  expect(names()).toEqual(['a', 'undo a']);
});

test('parallel steps run together, and a failed one waits for the other before anything is undone', async () => {
  const c = gate();
  const { handle, names } = await start('branching', { b: () => c.reached.then(refuse), c: c.wait });
  await expect
    .poll(async () =>
      (await handle.fetchHistory()).events.some((event) => event.activityTaskFailedEventAttributes),
    )
    .toBe(true);
  await handle.query(sagaStatus);
  expect(names().sort()).toEqual(['a', 'b', 'c']);
  c.open();
  expect((await handle.result()).outcome).toBe('compensated');
  expect([names().slice(3, 5).sort(), names()[5]]).toEqual([['undo b', 'undo c'], 'undo a']);
});

describe('a compensation that is refused for good', () => {
  const left = [{ step: 'b', message: 'no' }];

  test('lets the others run, parks the saga, and can be retried', async () => {
    const run = await start('inTurn', {
      c: refuse,
      'undo b': (count) => (count === 1 ? refuse() : undefined),
    });
    await parked(run);
    expect(await run.handle.query(sagaStatus)).toEqual({ status: 'needs-attention', left });
    await expect(run.handle.executeUpdate(resolveSaga, { args: ['shrug'] })).rejects.toThrow();
    await run.handle.executeUpdate(resolveSaga, { args: ['retry'] });
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(run.names().slice(3)).toEqual(['undo c', 'undo b', 'undo a', 'undo b']);
  });

  test('can be dismissed, and stays on record', async () => {
    const run = await start('inTurn', { c: refuse, 'undo b': refuse });
    await parked(run);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    expect(await run.handle.result()).toEqual({ outcome: 'dismissed', left });
    expect(await run.record()).toMatchObject({ status: 'closed', left_steps: [{ step: 'b' }] });
  });

  test('stays dismissed after a reset, though it would now succeed', async () => {
    const run = await start('inTurn', { c: refuse, 'undo b': first(refuse) });
    await parked(run);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    await run.handle.result();
    await (await run.resetPoints())[0]();
    expect(await run.handle.result()).toMatchObject({ outcome: 'dismissed', left: [{ step: 'b' }] });
    expect(run.names().slice(3)).toEqual(['undo c', 'undo b', 'undo a']);
  });
});

test('a saga that is not parked refuses an operator', async () => {
  const a = gate();
  const { handle } = await start('inTurn', { a: a.wait });
  await a.reached;
  await expect(handle.executeUpdate(resolveSaga, { args: ['dismiss'] })).rejects.toHaveProperty(
    'cause.message',
    'This saga does not need attention',
  );
  a.open();
  await handle.result();
});

describe('past the point of no return', () => {
  test('a step outlasts its bound and a cancellation', async () => {
    const b = gate();
    const { handle, names } = await start('committing', {
      b: (count) => b.wait().then(() => failUntil(5)(count)),
    });
    await b.reached;
    await handle.cancel();
    b.open();
    expect((await handle.result()).outcome).toBe('completed');
    expect(names()).toEqual(['a', ...Array(5).fill('b')]);
  });

  test('a refusal parks the saga, and undoes nothing', async () => {
    const run = await start('committing', { b: (count) => (count === 1 ? refuse() : undefined) });
    await parked(run);
    await run.handle.executeUpdate(resolveSaga, { args: ['retry'] });
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.names()).toEqual(['a', 'b', 'b']);
  });

  test('a dismissed step is not taken by a reset run', async () => {
    const run = await start('committing', { b: first(refuse) });
    await parked(run);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    await run.handle.result();
    await (await run.resetPoints())[0]();
    expect(await run.handle.result()).toMatchObject({ outcome: 'dismissed', left: [{ step: 'b' }] });
    expect(run.names()).toEqual(['a', 'b', 'a']);
  });
});

test('a saga that runs twice in a workflow needs an id for each run, and then has other keys', async () => {
  const apart = await start('twice', {}, { options: ['may', 'june'] });
  await apart.handle.result();
  expect(new Set(apart.calls.map(({ context }) => context.key)).size).toBe(2);
  const alike = await start('twice', {}, { options: ['may', 'may'] });
  await expect(alike.handle.result()).rejects.toHaveProperty('cause.type', 'SagaIdReused');
});

test.each([
  [(begun, step) => begun.step('a', step).step('a', step), 'used twice'],
  [(begun, step) => begun.step('a', { ...step, undo: undefined }), 'undo: null'],
  [(begun, step) => begun.pointOfNoReturn().step('a', step), 'point of no return'],
  [(begun, step) => begun.step('a', { ...step, attempts: 0 }), '`attempts`'],
  [(begun, step) => begun.step('a', { ...step, timeout: 0 }), 'durations'],
  [(begun, step) => begun.step('a', { ...step, run: undefined }), '`run`'],
  [(begun, step) => begun.each('a', { ...step, items: () => [] }), '`key`'],
  [
    (begun, step) => begun.each('a', { ...step, items: () => [], key: String, concurrency: 0 }),
    '`concurrency`',
  ],
  [(begun) => begun.approval('a', {}), '`deadline`'],
  [(begun) => begun.pointOfNoReturn().approval('a', { deadline: '1d' }), 'before the point of no return'],
  [(begun) => begun.step('a', { run: begun.pointOfNoReturn() }), 'child saga cannot have a point'],
  [(begun) => begun.step('a', { run: begun, attempts: 2 }), "`attempts` belongs in the child saga's"],
  [(begun, step) => begun.step('a/b', step).step('a', { run: begun }), 'confused with "a/b"'],
  [(begun, step) => begun.step('a', step).define(async () => {}), 'not both'],
])('a mistake in a definition is named: %#', (define, message) => {
  expect(() => define(saga('test'), { run: 'act', undo: 'undo', input: () => ({}) })).toThrow(message);
});
