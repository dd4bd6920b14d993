import { metrics } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { sql } from 'kysely';
import { startReconciler } from 'saga-chaos/activity';
import { resolveSaga, sagaStatus } from 'saga-chaos/workflow';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { first, gate, refuse, sagaBed } from '../support/saga-bed.ts';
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

const reconciling = async ({ id, record }) =>
  bed.client.workflow.getHandle(`${id}/reconcile/${(await record()).id.slice(0, 12)}`);

/** Waits until the reconciler has been over the saga more than once. */
async function lookedAt({ id }) {
  describes.mockClear();
  await expect
    .poll(() => describes.mock.calls.filter(([{ execution }]) => execution.workflowId === id).length)
    .toBeGreaterThan(2);
}

describe('a reset', () => {
  test('of a half-done saga repeats its calls under the same keys, and the reconciler leaves it alone', async () => {
    const c = gate();
    const run = await bed.start('inTurn', { c: c.wait });
    await c.reached;
    await (await run.resetPoints())[0]();
    await expect.poll(run.names).toEqual(['a', 'b', 'c', 'a', 'b', 'c']);
    await lookedAt(run);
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
    await (await run.resetPoints())[0]();
    c.open();
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(run.names().slice(-3)).toEqual(['undo c', 'undo b', 'undo a']);
  });

  test('of a compensated saga, to any point, never reports success, though every step would now succeed', async () => {
    const run = await bed.start('inTurn', { c: first(refuse) });
    await run.handle.result();
    const resets = await run.resetPoints();
    expect(resets.length).toBeGreaterThan(5);
    for (const reset of resets) {
      await reset();
      expect((await run.handle.result()).outcome).toBe('compensated');
    }
  });

  test('of a completed saga never undoes it', async () => {
    const run = await bed.start('inTurn', { b: (count) => (count === 2 ? refuse() : undefined) });
    await run.handle.result();
    await (await run.resetPoints())[0]();
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.names().filter((name) => name.startsWith('undo'))).toEqual([]);
  });
});

describe('a saga whose record is lost', () => {
  /** Resets it to the task that heard of the result of its nth activity. */
  async function resetAfter(run, nth) {
    const { events } = await run.handle.fetchHistory();
    const ends = events.filter(
      (event) => event.activityTaskCompletedEventAttributes ?? event.activityTaskFailedEventAttributes,
    );
    const tasks = events.slice(0, events.indexOf(ends[nth - 1]));
    await (
      await run.resetPoints()
    )[tasks.filter((event) => event.workflowTaskCompletedEventAttributes).length]();
  }

  test('undoes the steps in its history', async () => {
    const run = await bed.start('inTurn', { c: refuse });
    await run.handle.result();
    await run.loseRecord();
    await resetAfter(run, 3);
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(run.names().slice(6)).toEqual(['undo c', 'undo b', 'undo a']);
  });

  test('does not report success on steps that an earlier run has undone', async () => {
    const run = await bed.start('inTurn', {
      a: (count) => (count > 1 ? refuse() : undefined),
      c: first(refuse),
    });
    await run.handle.result();
    await run.loseRecord();
    await resetAfter(run, 2);
    expect((await run.handle.result()).failure).toEqual({ cause: 'refused', step: 'a', message: 'no' });
    expect(run.names().slice(6)).toEqual(['c', 'a', 'undo c', 'undo b', 'undo a']);
  });

  test('completes once it has repeated its steps under their keys', async () => {
    const c = gate();
    const run = await bed.start('inTurn', { c: c.wait });
    await c.reached;
    await run.loseRecord();
    c.open();
    expect((await run.handle.result()).outcome).toBe('completed');
    const keys = run.calls.map(({ context }) => context.key);
    expect([keys.slice(3), (await run.record()).status]).toEqual([keys.slice(0, 3), 'closed']);
  });

  test.each(['dismiss', 'retry'])(
    'parks with the steps that only an earlier run reached: %s',
    async (resolution) => {
      const c = gate();
      const run = await bed.start('inTurn', { b: (count) => (count > 1 ? refuse() : undefined), c: c.wait });
      await c.reached;
      const backup = await run.record();
      await run.loseRecord();
      await resetAfter(run, 1);
      c.open();
      await run.status().toBe('needs-attention');
      expect(run.names().slice(3)).toEqual(['b', 'undo b', 'undo a']);
      expect((await run.record()).left_steps).toEqual([
        { step: 'c', message: expect.stringContaining('was lost') },
      ]);

      await sql`update saga_chaos.sagas set compensations = ${backup.compensations}, restored = false
      where id = ${backup.id}`.execute(bed.db);
      await run.handle.executeUpdate(resolveSaga, { args: [resolution] });
      expect([(await run.handle.result()).outcome, run.names().includes('undo c')]).toEqual(
        resolution === 'retry' ? ['compensated', true] : ['dismissed', false],
      );
    },
  );

  test.each(['inTurn', 'afterLookup'])(
    'parks when %s is reset, twice, to before its first step',
    async (workflow) => {
      const lookup = gate();
      const run = await bed.start(workflow, {
        lookup: (count) => (count === 2 ? lookup.wait() : undefined),
        a: (count) => (count > 1 ? refuse() : undefined),
      });
      await run.handle.result();
      await run.loseRecord();
      await (await run.resetPoints())[0]();
      await (workflow === 'inTurn' ? run.status().toBe('needs-attention') : lookup.reached);
      await (await run.resetPoints())[0]();
      lookup.open();
      await expect
        .poll(async () => (await run.handle.query(sagaStatus)).left.map(({ step }) => step))
        .toEqual(['b', 'c']);
      await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
      expect((await run.handle.result()).outcome).toBe('dismissed');
    },
  );

  test('is told from a saga that no run had begun', async () => {
    const lookup = gate();
    const run = await bed.start('afterLookup', { lookup: first(lookup.wait), a: refuse });
    await lookup.reached;
    await (await run.resetPoints())[0]();
    lookup.open();
    expect([(await run.handle.result()).outcome, (await run.record()).restored]).toEqual([
      'compensated',
      false,
    ]);
  });

  test('parks if it turns back before it has written anything', async () => {
    const run = await bed.start('afterLookup', { lookup: (count) => (count > 1 ? 'gone' : undefined) });
    await run.handle.result();
    await run.loseRecord();
    await (await run.resetPoints())[0]();
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps.map(({ step }) => step)).toEqual(['a', 'b', 'c']);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    await run.handle.result();
  });

  test('names the steps past its point of no return', async () => {
    const run = await bed.start('committing', { a: (count) => (count > 1 ? refuse() : undefined) });
    await run.handle.result();
    await run.loseRecord();
    await (await run.resetPoints())[0]();
    await run.status().toBe('needs-attention');
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    expect(await run.handle.result()).toMatchObject({ outcome: 'dismissed', left: [{ step: 'b' }] });
  });

  test('is not called compensated by the reconciler either', async () => {
    const [a, b] = [gate(), gate()];
    const run = await bed.start('inTurn', { a: a.wait, b: b.wait });
    await a.reached;
    await run.loseRecord();
    a.open();
    await b.reached;
    await run.handle.terminate();
    b.open();
    await run.status().toBe('needs-attention');
    expect(run.names()).toEqual(['a', 'b', 'undo b', 'undo a']);
    await (await reconciling(run)).executeUpdate(resolveSaga, { args: ['dismiss'] });
    await run.status().toBe('closed');
  });
});

describe('the reconciler', () => {
  test('leaves a paused workflow alone', async () => {
    const b = gate();
    const run = await bed.start('inTurn', { b: b.wait });
    await b.reached;
    const request = { namespace: 'default', workflowId: run.id, identity: 'test', reason: 'test' };
    await bed.client.workflowService.pauseWorkflowExecution({ ...request, requestId: `pause ${run.id}` });
    expect((await run.handle.describe()).status.name).toBe('PAUSED');
    await lookedAt(run);
    expect(await run.record()).toMatchObject({ direction: null, status: 'open' });
    await bed.client.workflowService.unpauseWorkflowExecution({ ...request, requestId: `unpause ${run.id}` });
    b.open();
    expect((await run.handle.result()).outcome).toBe('completed');
  });

  test('reports how many sagas are parked, until it is stopped', async () => {
    const reader = new (class extends MetricReader {
      async onForceFlush() {}
      async onShutdown() {}
    })();
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
    onTestFinished(() => metrics.disable());
    const db = bed.db.withSchema('public');
    const queries = vi.spyOn(db, 'withoutPlugins');
    const reconciler = startReconciler({ db, client: bed.client });
    async function parked() {
      const [{ scope, metrics }] = (await reader.collect()).resourceMetrics.scopeMetrics;
      const [{ descriptor, dataPoints }] = metrics;
      expect([scope.name, descriptor.name]).toEqual(['saga-chaos', 'saga_chaos.sagas.parked']);
      expect(dataPoints).toMatchObject([{ attributes: { 'temporal.namespace': 'default' } }]);
      return dataPoints[0].value;
    }

    const run = await bed.start('inTurn', { a: refuse, 'undo a': first(refuse) });
    await run.status().toBe('needs-attention');
    expect(await parked()).toBe(1);
    await run.handle.executeUpdate(resolveSaga, { args: ['retry'] });
    await run.handle.result();
    expect(await parked()).toBe(0);

    await reconciler.stop();
    expect(queries).toHaveBeenCalled();
    queries.mockClear();
    await reader.collect();
    expect(queries).not.toHaveBeenCalled();
  });

  test('undoes a terminated saga, which a reset then cannot complete', async () => {
    const b = gate();
    const run = await bed.start('inTurn', { b: b.wait });
    await b.reached;
    await run.handle.terminate();
    b.open();
    await run.status().toBe('closed');
    expect(run.names()).toEqual(['a', 'b', 'undo b', 'undo a']);
    expect((await (await reconciling(run)).result()).failure.cause).toBe('abandoned');

    await (await run.resetPoints()).at(-1)();
    expect((await run.handle.result()).failure.cause).toBe('already-undone');
  });

  test('undoes a saga that timed out', async () => {
    const options = { retryDelay: '1h' };
    const run = await bed.start(
      'inTurn',
      { a: () => Promise.reject(new Error('down')) },
      { workflowExecutionTimeout: '4s', options },
    );
    await run.status().toBe('closed');
    expect(run.names().at(-1)).toBe('undo a');
  });

  test('parks a saga that died past its point of no return', async () => {
    const b = gate();
    const run = await bed.start('committing', { b: b.wait });
    await b.reached;
    await run.handle.terminate();
    b.open();
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps).toMatchObject([{ step: 'b' }]);
    await (await reconciling(run)).executeUpdate(resolveSaga, { args: ['dismiss'] });
    await run.status().toBe('closed');
    expect(run.names()).toEqual(['a', 'b']);
  });
});
