import { randomUUID } from 'node:crypto';
import { refusal, startReconciler } from 'saga-chaos/activity';
import { resolveSaga } from 'saga-chaos/workflow';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { gate, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
let bed;
let describes;
beforeAll(async () => {
  bed = await sagaBed(host);
  describes = vi.spyOn(bed.client.workflowService, 'describeWorkflowExecution');
  const reconciler = startReconciler({ db: bed.db, client: bed.client, intervalMs: 50, idleMs: 0 });
  host.onClose(() => reconciler.stop());
});

const refuse = () => Promise.reject(refusal('no'));
const first = (act) => (count) => (count === 1 ? act() : undefined);
const status = (run) => expect.poll(async () => (await run.record())?.status);
const reconciling = async ({ id, record }) =>
  bed.client.workflow.getHandle(`${id}/reconcile/${(await record()).id.slice(0, 12)}`);

/** Functions that each reset the saga to one workflow task of its current run. */
async function resetPoints({ handle, id }) {
  const { runId } = await handle.describe();
  const tasks = (await handle.fetchHistory()).events.filter(
    (event) => event.workflowTaskCompletedEventAttributes,
  );
  return tasks.map(
    ({ eventId }) =>
      () =>
        bed.client.workflowService.resetWorkflowExecution({
          namespace: 'default',
          workflowExecution: { workflowId: id, runId },
          workflowTaskFinishEventId: eventId,
          requestId: randomUUID(),
        }),
  );
}

describe('a reset', () => {
  test('of a half-done saga repeats its calls under the same keys, and the reconciler leaves it alone', async () => {
    const c = gate();
    const run = await bed.start('inTurn', { c: c.wait });
    await c.reached;
    await (await resetPoints(run))[0]();
    await expect.poll(run.names).toEqual(['a', 'b', 'c', 'a', 'b', 'c']);
    describes.mockClear();
    await expect
      .poll(() => describes.mock.calls.filter(([{ execution }]) => execution.workflowId === run.id).length)
      .toBeGreaterThan(2);
    c.open();
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.calls.slice(3).map(({ context }) => context)).toEqual(
      run.calls.slice(0, 3).map(({ context }) => context),
    );
  });

  test('that turns back early also undoes what the earlier run had reached', async () => {
    const c = gate();
    const run = await bed.start('inTurn', { a: (count) => (count > 1 ? refuse() : undefined), c: c.wait });
    await c.reached;
    await (await resetPoints(run))[0]();
    c.open();
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(run.names().slice(-3)).toEqual(['undo c', 'undo b', 'undo a']);
  });

  test('of a compensated saga, to any point, never reports success, though every step would now succeed', async () => {
    const run = await bed.start('inTurn', { c: first(refuse) });
    await run.handle.result();
    const resets = await resetPoints(run);
    expect(resets.length).toBeGreaterThan(5);
    for (const reset of resets) {
      await reset();
      expect((await run.handle.result()).outcome).toBe('compensated');
    }
  });

  test('of a completed saga never undoes it', async () => {
    const run = await bed.start('inTurn', { b: (count) => (count === 2 ? refuse() : undefined) });
    await run.handle.result();
    await (await resetPoints(run))[0]();
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.names().filter((name) => name.startsWith('undo'))).toEqual([]);
  });
});

describe('the reconciler', () => {
  test('undoes a terminated saga, which a reset then cannot complete', async () => {
    const b = gate();
    const run = await bed.start('inTurn', { b: b.wait });
    await b.reached;
    await run.handle.terminate();
    b.open();
    await status(run).toBe('closed');
    expect(run.names()).toEqual(['a', 'b', 'undo b', 'undo a']);
    expect((await (await reconciling(run)).result()).failure.cause).toBe('abandoned');

    await (await resetPoints(run)).at(-1)();
    expect((await run.handle.result()).failure.cause).toBe('already-undone');
  });

  test('undoes a saga that timed out', async () => {
    const options = { retryDelay: '1h' };
    const run = await bed.start(
      'inTurn',
      { a: () => Promise.reject(new Error('down')) },
      { workflowExecutionTimeout: '4s', options },
    );
    await status(run).toBe('closed');
    expect(run.names().at(-1)).toBe('undo a');
  });

  test('parks a saga that died past its point of no return', async () => {
    const b = gate();
    const run = await bed.start('committing', { b: b.wait });
    await b.reached;
    await run.handle.terminate();
    b.open();
    await status(run).toBe('needs-attention');
    expect((await run.record()).left_steps).toMatchObject([{ step: 'b' }]);
    await (await reconciling(run)).executeUpdate(resolveSaga, { args: ['dismiss'] });
    await status(run).toBe('closed');
    expect(run.names()).toEqual(['a', 'b']);
  });
});
