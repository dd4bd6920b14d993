import { startReconciler } from 'saga-chaos/activity';
import { approvalSignal, approvalUpdate, resolveSaga, sagaStatus } from 'saga-chaos/workflow';
import { beforeAll, describe, expect, test } from 'vitest';
import { first, gate, refuse, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const agentUndos = [];
const model = gate();
const bills = [];
let start, client;
beforeAll(async () => {
  const activities = {
    'check.undo': async (request) => void agentUndos.push(request),
    'check.model': () =>
      model.wait().then(() => ({ content: '"fine"', toolCalls: [], cut: false, tokens: 7, attempts: 1 })),
    bill: async (input) => void bills.push(input),
  };
  const bed = await sagaBed(host, { workflows: 'step-kinds-workflows.ts', activities });
  const reconciler = startReconciler({ db: bed.db, client: bed.client, intervalMs: 100, idleMs: 0 });
  host.onClose(() => reconciler.stop());
  ({ start, client } = bed);
});

const resolve = async (run, resolution) => {
  await run.status().toBe('needs-attention');
  await run.handle.executeUpdate(resolveSaga, { args: [resolution] });
};
const resetToStart = async (run) => (await run.resetPoints())[0]();
const undone = (run) => run.names().flatMap((name) => (name.startsWith('undo ') ? name.slice(5) : []));
const keysOf = (run, call) => run.calls.flatMap(({ name, context }) => (name === call ? context.key : []));
const awaiting = ({ handle }) => expect.poll(async () => (await handle.query(sagaStatus)).awaiting?.sort());

/** Waits until the run has parked or ended, and returns the names of the steps that are left. */
async function leftBy({ handle }) {
  await expect.poll(async () => (await handle.query(sagaStatus)).status).toMatch(/needs-attention|ended/);
  return (await handle.query(sagaStatus)).left.map(({ step }) => step);
}
const tell = ({ handle }, resolution) => handle.executeUpdate(resolveSaga, { args: [resolution] });
/** A script that gives these answers in turn, and then the last one. */
const inTurn =
  (...answers) =>
  (count) =>
    answers[Math.min(count, answers.length) - 1];
const refuseOn =
  (...counts) =>
  (count) =>
    counts.includes(count) ? refuse() : undefined;

/** Waits until the workflow has heard that a step failed, and has reacted. */
async function heardOfFailure({ handle }) {
  await expect
    .poll(async () =>
      (await handle.fetchHistory()).events.some((event) => event.activityTaskFailedEventAttributes),
    )
    .toBe(true);
  await handle.query(sagaStatus);
}

describe('a step with a condition', () => {
  test('is neither taken nor undone when that is false', async () => {
    const run = await start('conditional', { a: () => 'skip', c: refuse });
    await run.handle.result();
    expect(run.names()).toEqual(['a', 'c', 'undo c', 'undo a']);
  });

  /** The first run takes `b`, and the second does not. */
  async function changingItsMind(script) {
    const c = gate();
    const run = await start('conditional', {
      a: (count) => (count > 1 ? 'skip' : 'take'),
      c: first(c.wait),
      ...script,
    });
    await c.reached;
    await resetToStart(run);
    c.open();
    return run;
  }

  test('is undone if a reset run completes without it', async () => {
    const run = await changingItsMind();
    expect(await run.handle.result()).toEqual({ outcome: 'completed', results: { a: 'skip', c: 'c done' } });
    expect(run.names()).toEqual(['a', 'b', 'c', 'a', 'c', 'undo b']);
    expect((await run.record()).status).toBe('closed');
  });

  test('is undone by the reconciler if that run dies first', async () => {
    const undo = gate();
    const run = await changingItsMind({ 'undo b': first(undo.wait) });
    await undo.reached;
    await run.handle.terminate();
    undo.open();
    await run.status().toBe('closed');
    expect([undone(run), (await run.record()).direction]).toEqual([['b', 'b'], 'forward']);
  });

  test('parks that run if it cannot be undone', async () => {
    const run = await changingItsMind({ 'undo b': refuse });
    await resolve(run, 'dismiss');
    expect(await run.handle.result()).toEqual({ outcome: 'dismissed', left: [{ step: 'b', message: 'no' }] });
  });

  test('is not added to a saga that has completed without it', async () => {
    const run = await start('conditional', { a: (count) => (count > 1 ? 'take' : 'skip') });
    await run.handle.result();
    await resetToStart(run);
    await expect
      .poll(async () => (await run.handle.query(sagaStatus)).left)
      .toEqual([{ step: 'b', message: 'An earlier run went forward without this step' }]);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    expect(run.names()).toEqual(['a', 'c', 'a']);
  });

  test('is not reported by a run that took it, once another run has undone it', async () => {
    const c = gate();
    const run = await start('conditional', { a: (count) => (count > 1 ? 'skip' : 'take'), c: first(c.wait) });
    await c.reached;
    const points = await run.resetPoints();
    await points[0]();
    c.open();
    await run.handle.result();
    await points.at(-1)();
    await expect.poll(async () => (await run.handle.query(sagaStatus)).left).toMatchObject([{ step: 'b' }]);
    await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
    expect((await run.handle.result()).outcome).toBe('dismissed');
  });
});

describe('a step for each item', () => {
  const five = () => ['p', 'q', 'r', 's', 't'];

  /** The most activities that the history shows under way at once. */
  async function mostAtOnce({ handle }) {
    let [now, most] = [0, 0];
    for (const event of (await handle.fetchHistory()).events) {
      if (event.activityTaskScheduledEventAttributes) most = Math.max(most, ++now);
      if (event.activityTaskCompletedEventAttributes ?? event.activityTaskFailedEventAttributes) now--;
    }
    return most;
  }

  test('goes on past a slow item within its bound, and keeps the order of the results', async () => {
    const t = gate();
    const run = await start('perItem', { a: five, p: () => t.reached, t: () => (t.open(), t.wait()) });
    expect((await run.handle.result()).results.item).toEqual(five().map((name) => `${name} done`));
    expect(await mostAtOnce(run)).toBe(2);
  });

  test('is undone within the same bound, last first', async () => {
    const run = await start('perItem', { a: five, z: refuse });
    await run.handle.result();
    const order = undone(run);
    expect([order.slice(0, 2), order.slice(2, 4).sort(), order.slice(4, 6).sort(), order[6]]).toEqual([
      ['z', 't'],
      ['r', 's'],
      ['p', 'q'],
      'a',
    ]);
    expect(await mostAtOnce(run)).toBe(2);
  });

  test('starts no more items after a failure, and waits for those under way before it undoes any', async () => {
    const q = gate();
    const run = await start('perItem', { a: five, p: () => q.reached.then(refuse), q: q.wait });
    await heardOfFailure(run);
    expect(undone(run)).toEqual([]);
    q.open();
    expect((await run.handle.result()).failure).toEqual({ cause: 'refused', step: 'item[p]', message: 'no' });
    expect(run.names().sort()).toEqual(['a', 'p', 'q', 'undo a', 'undo p', 'undo q']);
  });

  test.each(['cancel', 'terminate'])('undoes the items that were reached on %s', async (ending) => {
    const [r, s] = [gate(), gate()];
    const run = await start('perItem', { a: five, r: r.wait, s: s.wait });
    await Promise.all([r.reached, s.reached]);
    await run.handle[ending]();
    if (ending === 'cancel') await run.handle.query(sagaStatus);
    [r, s].forEach(({ open }) => open());
    await run.status().toBe('closed');
    expect([undone(run).sort(), keysOf(run, 't')]).toEqual([['a', 'p', 'q', 'r', 's'], []]);
  });

  test("keeps an item's key when a reset changes the list, and undoes an item that has left it", async () => {
    const z = gate();
    const run = await start('perItem', {
      a: (count) => (count > 1 ? ['r', 'p'] : ['p', 'q']),
      z: first(z.wait),
    });
    await z.reached;
    await resetToStart(run);
    z.open();
    expect((await run.handle.result()).results.item).toEqual(['r done', 'p done']);
    const [key] = keysOf(run, 'p');
    expect([keysOf(run, 'p'), undone(run)]).toEqual([[key, key], ['q']]);
    expect(new Set([key, ...keysOf(run, 'q'), ...keysOf(run, 'r')]).size).toBe(3);
  });

  test("is named as left if the record is lost, since another run's items are then unknown", async () => {
    const run = await start('perItem', {
      a: (count) => (count > 1 ? ['p'] : ['p', 'q']),
      z: (count) => (count > 1 ? refuse() : undefined),
    });
    await run.handle.result();
    await run.loseRecord();
    await resetToStart(run);
    await resolve(run, 'dismiss');
    expect(await run.handle.result()).toMatchObject({ outcome: 'dismissed', left: [{ step: 'item' }] });
    expect(undone(run)).toEqual(['z', 'p', 'a']);
  });

  test('parks with only the item that could not be undone, whatever its key holds', async () => {
    const odd = 'x]/\0\ud800';
    const run = await start('perItem', { a: () => ['p', odd], z: refuse, [`undo ${odd}`]: first(refuse) });
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps).toEqual([
      { step: `item[${JSON.stringify(odd)}]`, message: 'no' },
    ]);
    await resolve(run, 'retry');
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(undone(run).slice(3)).toEqual(['a', odd]);
  });

  test('past the point of no return, takes every item and then retries only those refused', async () => {
    const run = await start(
      'perItem',
      { a: five, p: first(refuse), q: first(refuse) },
      { options: { noReturn: true } },
    );
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps.map(({ step }) => step).sort()).toEqual(['item[p]', 'item[q]']);
    expect(run.names()).toHaveLength(6);
    await resolve(run, 'retry');
    expect((await run.handle.result()).results.item).toHaveLength(5);
    expect(run.names().slice(6).sort()).toEqual(['p', 'q', 'z']);
  });

  test('can be an agent, which is undone for each item under its own key', async () => {
    const run = await start('agentPerItem', { z: refuse });
    expect((await run.handle.result()).outcome).toBe('compensated');
    expect(run.calls[0].input.seen).toEqual(['p checked', 'q checked']);
    expect(agentUndos.map(({ path }) => path).sort()).toEqual(['/p', '/q']);
    expect(agentUndos[0].body.stepKey).not.toBe(agentUndos[1].body.stepKey);
  });

  test('with no items has an empty result', async () => {
    const run = await start('perItem', { a: () => [] });
    expect((await run.handle.result()).results.item).toEqual([]);
  });

  test.each([
    ['Two items have the key "1"', [1, 'q', '1']],
    ['`key` must give a string or a number', ['p', null]],
    ['`items` must give an array', 'pq'],
    ['the limit is 1000', [...Array(1001).keys()]],
  ])('turns back before any item starts: %s', async (message, items) => {
    const run = await start('perItem', { a: () => items });
    expect((await run.handle.result()).failure).toMatchObject({
      step: 'item',
      message: expect.stringContaining(message),
    });
    expect(run.names()).toEqual(['a', 'undo a']);
  });

  test('turns back rather than record more than it could read again', async () => {
    const run = await start('bulky');
    expect((await run.handle.result()).failure.message).toContain('over 2 MB');
    expect(run.names()).toEqual(['a', 'undo a']);
  });
});

describe('an approval', () => {
  const yes = { step: 'manager', approved: true, by: 'Ada' };
  const send = {
    signal: ({ handle }, answer) => handle.signal(approvalSignal, answer),
    update: ({ handle }, answer) => handle.executeUpdate(approvalUpdate, { args: [answer] }),
  };
  const rejection = (run, answer) => send.update(run, answer).catch((error) => error.cause.message);

  test.each(['signal', 'update'])('by %s lets the saga go on, and survives a reset', async (way) => {
    const run = await start('approving');
    await awaiting(run).toEqual(['manager']);
    expect(run.names()).toEqual(['a']);
    await send[way](run, yes);
    const result = await run.handle.result();
    expect(result).toEqual({ outcome: 'completed', results: { a: 'a done', manager: yes, b: 'b done' } });
    await resetToStart(run);
    expect(await run.handle.result()).toEqual(result);
    expect(run.names()).toEqual(['a', 'b', 'a', 'b']);
  });

  test('takes the first answer that is valid, even before it is asked for', async () => {
    const a = gate();
    const run = await start('approving', { a: a.wait });
    await a.reached;
    await send.signal(run, { step: 'manager', approved: 'yes' });
    await send.signal(run, null);
    expect(await rejection(run, { step: 'manager' })).toContain('Expected { step');
    expect(await rejection(run, { ...yes, step: 'boss' })).toBe('This saga has no approval "boss"');
    await send.update(run, { ...yes, approved: false, comment: 'too dear' });
    expect(await rejection(run, yes)).toContain('already been answered');
    a.open();
    const failure = { cause: 'refused', step: 'manager', message: 'Rejected by Ada: too dear' };
    expect([(await run.handle.result()).failure, run.names()]).toEqual([failure, ['a', 'undo a']]);
  });

  test('turns the saga back at its deadline, and refuses a late yes', async () => {
    const undo = gate();
    const run = await start('approving', { 'undo a': undo.wait }, { options: { deadline: 1 } });
    await undo.reached;
    expect(await rejection(run, yes)).toContain('no longer open');
    undo.open();
    expect((await run.handle.result()).failure).toMatchObject({ cause: 'deadline', step: 'manager' });
  });

  test.each(['cancel', 'terminate'])('ends on %s, and a reset does not ask again', async (ending) => {
    const run = await start('approving');
    await awaiting(run).toEqual(['manager']);
    const points = await run.resetPoints();
    await run.handle[ending]();
    await run.status().toBe('closed');
    expect(run.names()).toEqual(['a', 'undo a']);
    await points[0]();
    expect((await run.handle.result()).outcome).toBe('compensated');
  });

  test('refuses an answer once it has been called off', async () => {
    const b = gate();
    const script = { a: () => b.reached.then(refuse), b: b.wait };
    const run = await start('asFunction', script, { options: 'approvalBeside' });
    await heardOfFailure(run);
    await awaiting(run).toBeUndefined();
    const answer = await rejection(run, yes);
    b.open();
    expect([answer, (await run.handle.result()).failure.step]).toEqual([
      'The approval "manager" is no longer open',
      'a',
    ]);
  });

  test.each(['signal', 'update'])('by %s survives a reset to before the saga began', async (way) => {
    const run = await start('approvingLater');
    await awaiting(run).toEqual(['manager']);
    await send[way](run, yes);
    const result = await run.handle.result();
    for (const count of [2, 3]) {
      await resetToStart(run);
      expect([await run.handle.result(), keysOf(run, 'a').length]).toEqual([result, count]);
    }
  });

  test('is not waited for once an item beside it has failed', async () => {
    const run = await start('approvingEach');
    await awaiting(run).toEqual(['item[p]/manager', 'item[q]/manager']);
    await send.update(run, { step: 'item[q]/manager', approved: false });
    expect((await run.handle.result()).failure.step).toBe('item[q]/manager');
    expect(undone(run).sort()).toEqual(['p', 'q']);
  });
});

describe('a child saga', () => {
  test('gives its results to its parent', async () => {
    const run = await start('nesting');
    expect((await run.handle.result()).results.child).toEqual({ x: 'x done', y: 'y done' });
  });

  test.each([
    ['z', 'z', ['z', 'y', 'x', 'a']],
    ['x', 'child/x', ['x', 'a']],
  ])('is undone with its parent when %s fails', async (call, step, order) => {
    const run = await start('nesting', { [call]: refuse });
    expect([(await run.handle.result()).failure.step, undone(run)]).toEqual([step, order]);
  });

  test('is undone by the reconciler, which parks under the full name of a refused step', async () => {
    const z = gate();
    const run = await start('nesting', { z: z.wait, 'undo y': refuse });
    await z.reached;
    await run.handle.terminate();
    z.open();
    await run.status().toBe('needs-attention');
    expect([(await run.record()).left_steps[0].step, undone(run)]).toEqual(['child/y', ['z', 'y', 'x', 'a']]);
  });

  test("passes on the lesser of its own budget and its parent's", async () => {
    const run = await start('budgeted');
    await run.handle.result();
    expect(run.calls[0].context.budget).toEqual({ tokens: 100, calls: 3, hops: 2 });
  });

  test('can spend what an agent beside it gives back, and passes on the earlier of the deadlines', async () => {
    const run = await start('besideAgent', { a: () => model.reached });
    await awaiting(run).toEqual(['child/manager']);
    model.open();
    await expect.poll(run.names).toContain('b');
    await run.handle.signal(approvalSignal, { step: 'child/manager', approved: true });
    await run.handle.result();
    expect(run.calls.at(-1).context.budget).toEqual({
      tokens: 9993,
      hops: 2,
      deadline: '2998-01-01T00:00:00Z',
    });
  });

  test('has a deadline of its own', async () => {
    const options = { deadline: '300ms', retryDelay: '1h' };
    const run = await start('nesting', { x: () => Promise.reject(new Error('down')) }, { options });
    expect((await run.handle.result()).failure).toMatchObject({ cause: 'deadline', step: 'child' });
    expect(undone(run)).toEqual(['x', 'a']);
  });

  test('of a completed saga is finished by a reset run in which it fails, and not undone', async () => {
    const run = await start('nesting', { y: (count) => (count === 2 ? refuse() : undefined) });
    await run.handle.result();
    await resetToStart(run);
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.names().slice(4)).toEqual(['a', 'x', 'y', 'y', 'z']);
  });
});

describe('a saga that is a function', () => {
  const call = (options, script) => start('asFunction', script, { options });

  test('has what it returns as its results', async () => {
    const run = await call('loop');
    expect(await run.handle.result()).toEqual({
      outcome: 'completed',
      results: ['a done', 'b done', 'c done'],
    });
    expect((await run.record()).status).toBe('closed');
  });

  test('is undone last first, and never reports success after a reset', async () => {
    const run = await call('loop', { c: first(refuse) });
    expect((await run.handle.result()).failure).toEqual({ cause: 'refused', step: 'c', message: 'no' });
    expect(undone(run)).toEqual(['c', 'b', 'a']);
    for (const reset of (await run.resetPoints()).slice(0, 4)) {
      await reset();
      expect((await run.handle.result()).outcome).toBe('compensated');
    }
  });

  test('waits for a step that `Promise.all` has left running', async () => {
    const b = gate();
    const run = await call('together', { a: () => b.reached.then(refuse), b: b.wait });
    await heardOfFailure(run);
    expect(undone(run)).toEqual([]);
    b.open();
    expect([(await run.handle.result()).failure.step, undone(run).sort()]).toEqual(['a', ['a', 'b']]);
  });

  test('can catch a failure, and then has the whole of the failed step undone', async () => {
    const run = await call('fallBack', { q: refuse });
    expect(await run.handle.result()).toEqual({ outcome: 'completed', results: 'b done after item[q]' });
    expect(undone(run).sort()).toEqual(['p', 'q']);

    await resetToStart(run);
    expect((await run.handle.result()).results).toBe('b done after item[p]');
    expect(keysOf(run, 'p')).toHaveLength(1);
  });

  test('that has completed takes no fallback after a reset', async () => {
    const run = await call('fallBack', { q: (count) => (count === 2 ? refuse() : undefined) });
    await run.handle.result();
    await resetToStart(run);
    expect(await run.handle.result()).toEqual({ outcome: 'completed', results: ['p done', 'q done'] });
    expect(run.names().sort()).toEqual(['p', 'p', 'q', 'q', 'q']);
  });

  test('turns back on a cancellation, even one that it catches', async () => {
    const a = gate();
    const run = await call('swallow', { a: a.wait });
    await a.reached;
    a.open();
    await run.handle.cancel();
    expect([(await run.handle.result()).failure.cause, run.names()]).toEqual(['cancelled', ['a', 'undo a']]);
  });

  test('past its point of no return outlasts a cancellation, and parks once with all that is refused', async () => {
    const run = await call('commit', { b: first(refuse), c: first(refuse) });
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps.map(({ step }) => step).sort()).toEqual(['b', 'c']);
    await run.handle.cancel();
    await resolve(run, 'retry');
    expect(await run.handle.result()).toEqual({ outcome: 'completed', results: 'sent' });
    expect([run.names().sort(), (await run.record()).status]).toEqual([['a', 'b', 'b', 'c', 'c'], 'closed']);
  });

  test('that throws there is called again on a retry, and repeats no step', async () => {
    const run = await call('throwsAfterCommit');
    await run.status().toBe('needs-attention');
    expect((await run.record()).left_steps).toEqual([{ step: 'test', message: 'oops' }]);
    await resolve(run, 'retry');
    expect([(await run.handle.result()).results, run.names()]).toEqual(['c done', ['a', 'b', 'c']]);
  });

  test('that is called again meets the failures that it had caught, in a child too', async () => {
    const script = {
      sms: first(refuse),
      card: first(refuse),
      push: first(refuse),
      lookup: inTurn('bad', 'good'),
    };
    const run = await call('catchesThenThrows', script);
    await resolve(run, 'retry');
    expect((await run.handle.result()).results).toEqual(['refused', 'refused', 'refused']);
    expect(run.names().join()).toBe('sms,email,card,invoice,push,letter,undo card,lookup,lookup');
  });

  test('turns back when steps side by side would record more than it could read again', async () => {
    const run = await call('bulkyTogether');
    expect((await run.handle.result()).failure?.message).toContain('over 2 MB');
    expect(undone(run)).toHaveLength(2);
  });

  test('can be dismissed there', async () => {
    const run = await call('commit', { b: refuse });
    await resolve(run, 'dismiss');
    expect(await run.handle.result()).toEqual({ outcome: 'dismissed', left: [{ step: 'b', message: 'no' }] });
  });

  test('that dies there is parked, and finished by a reset', async () => {
    const b = gate();
    const run = await call('commit', { b: first(b.wait) });
    await b.reached;
    await run.handle.terminate();
    b.open();
    await run.status().toBe('needs-attention');
    await resetToStart(run);
    expect([(await run.handle.result()).results, undone(run)]).toEqual(['sent', []]);
    expect((await run.record()).status).toBe('closed');
  });

  test.each([
    ['throws', 'oops', {}],
    ['repeatsName', 'the name is used twice', {}],
    ['forgetsAwait', 'no', { a: refuse }],
    ['forgetsEarlyFailure', 'No answer came', {}],
    ['childCommits', 'a child saga cannot have a point of no return', {}],
  ])('that %s turns back', async (name, message, script) => {
    const run = await call(name, script);
    expect((await run.handle.result()).failure.message).toContain(message);
    expect(run.names()).toEqual(['a', 'undo a']);
  });
});

describe('a reset run of a saga that went forward', () => {
  async function completedThenReset(workflow, script, options) {
    const run = await start(workflow, script, { options });
    await run.handle.result();
    await resetToStart(run);
    return run;
  }

  test.each(['cardOrInvoice', 'cardOrNothing', 'cardOrInvoiceInChild'])(
    'repeats a kept step whose failure %s catches',
    async (name) => {
      const run = await completedThenReset('asFunction', { card: refuseOn(2, 3) }, name);
      expect(await leftBy(run)).toEqual([expect.stringMatching(/card$/)]);
      await tell(run, 'retry');
      expect((await run.handle.result()).results).toBe('card done');
      expect(run.names()).toEqual(['card', 'card', 'card', 'card']);
    },
  );

  test("repeats a kept step whose failure a list's child catches", async () => {
    const run = await completedThenReset('withFunctionChild', { card: refuseOn(2) }, 'cardOrNothing');
    expect(await leftBy(run)).toEqual([]);
    expect((await run.handle.result()).results).toEqual({ child: 'card done' });
  });

  test('takes no fallback when its history holds the failure of a step that another run kept', async () => {
    const invoice = gate();
    const script = { card: first(refuse), invoice: first(invoice.wait) };
    const run = await start('asFunction', script, { options: 'cardOrVoidableInvoice' });
    await invoice.reached;
    const points = await run.resetPoints();
    const { events } = await run.handle.fetchHistory();
    const before = events.slice(
      0,
      events.findIndex((event) => event.activityTaskFailedEventAttributes),
    );
    await points[0]();
    invoice.open();
    await run.handle.result();
    await points[before.filter((event) => event.workflowTaskCompletedEventAttributes).length]();
    expect((await run.handle.result()).results).toBe('card done');
    expect(run.names()).toEqual(['card', 'invoice', 'card', 'undo invoice', 'card']);
  });

  test('does not repeat a failed step with no compensation once it has taken the fallback', async () => {
    const run = await completedThenReset(
      'asFunction',
      { sms: refuseOn(1), card: refuseOn(2) },
      'smsOrEmailThenCard',
    );
    expect((await run.handle.result()).results).toBe('card done');
    expect(run.names().slice(3)).toEqual(['email', 'card', 'card']);
  });

  test('can still catch the failure of such a step when it is called again', async () => {
    const run = await completedThenReset(
      'asFunction',
      { sms: refuse, card: refuseOn(2) },
      'cardThenSmsOrEmail',
    );
    expect([await leftBy(run), run.names().slice(3)]).toEqual([[], ['card', 'card', 'email']]);
  });

  test('takes no fallback for a step with no compensation that had succeeded', async () => {
    const run = await completedThenReset('asFunction', { sms: refuseOn(2) }, 'cardThenSmsOrEmail');
    expect((await run.handle.result()).outcome).toBe('completed');
    expect(run.names()).toEqual(['card', 'sms', 'card', 'sms', 'sms']);
  });

  test('parks rather than take another step past its point of no return', async () => {
    const run = await completedThenReset('asFunction', { lookup: inTurn('sms', 'email') }, 'notifiesLate');
    expect([await leftBy(run), run.names()]).toEqual([['email'], ['lookup', 'sms', 'lookup']]);
    await tell(run, 'dismiss');
  });

  test('parks with a kept item that it no longer has', async () => {
    const run = await completedThenReset('perItem', { a: inTurn(['p', 'q'], ['p']) });
    expect(await leftBy(run)).toEqual(['item[q]']);
    await tell(run, 'dismiss');
    expect([(await run.handle.result()).outcome, undone(run)]).toEqual(['dismissed', []]);
  });

  test.each([
    ['a list', 'perItemThenCommit', undefined, {}, ['item[q]', 'z']],
    ['a list that fails first', 'perItemThenCommit', undefined, { p: refuseOn(2) }, ['item[q]', 'z']],
    ['a function', 'asFunction', 'itemsThenCommit', {}, ['q', 'test']],
    ['a function that fails first', 'asFunction', 'itemsThenCommit', { p: refuseOn(2) }, ['q', 'test']],
  ])(
    'as %s, stops at its point of no return without a kept step',
    async (_, workflow, options, more, left) => {
      const z = gate();
      const items = inTurn(['p', 'q'], ['p']);
      const run = await start(workflow, { a: items, lookup: items, z: first(z.wait), ...more }, { options });
      await z.reached;
      await resetToStart(run);
      z.open();
      expect(await leftBy(run)).toEqual(left);
      await resolve(run, 'dismiss');
      expect([(await run.handle.result()).outcome, keysOf(run, 'z').length]).toEqual(['dismissed', 1]);
    },
  );

  test('parks rather than run another activity under the name of a kept step', async () => {
    const run = await completedThenReset('asFunction', { lookup: inTurn('card', 'invoice') }, 'sharesName');
    expect([await leftBy(run), bills.filter(({ id }) => id === run.id)]).toEqual([['pay'], []]);
    await tell(run, 'dismiss');
  });
});

describe('a reset run of a saga that is not decided', () => {
  async function resetAt(call, workflow, script, options) {
    const held = gate();
    const run = await start(
      workflow,
      { ...script, [call]: (count) => (count === 1 ? held.wait() : refuse()) },
      { options },
    );
    await held.reached;
    await resetToStart(run);
    held.open();
    return run;
  }

  test('turns back rather than run another activity under a recorded name', async () => {
    const run = await resetAt('z', 'asFunction', { lookup: inTurn('card', 'invoice') }, 'sharesName');
    expect((await run.handle.result()).failure).toMatchObject({
      step: 'pay',
      message: expect.stringContaining('another activity'),
    });
    expect([undone(run), bills.filter(({ id }) => id === run.id)]).toEqual([['z', 'card'], []]);
  });

  test.each([
    ['before', 'cardOrInvoice', 'invoice', { card: first(refuse) }],
    ['past', 'notifiesLate', 'sms', { lookup: inTurn('sms', 'email') }],
  ])(
    'tells an operator of a step with no compensation that only an earlier run took, %s its point of no return',
    async (_, options, step, script) => {
      const held = gate();
      const run = await start('asFunction', { ...script, [step]: held.wait }, { options });
      await held.reached;
      await resetToStart(run);
      held.open();
      expect(await leftBy(run)).toEqual([step]);
      await resolve(run, 'dismiss');
      expect(await run.handle.result()).toMatchObject({ outcome: 'dismissed', left: [{ step }] });
      expect((await run.record()).status).toBe('closed');
    },
  );

  test('takes a step whose compensation has been renamed', async () => {
    const run = await resetAt('z', 'asFunction', { lookup: inTurn('undo', 'bill') }, 'renamesUndo');
    expect([(await run.handle.result()).failure.step, undone(run)]).toEqual(['z', ['z', 'a']]);
  });

  test.each([
    ['function', 'acz', 'abcz', 'z', 'zcba'],
    ['function', 'acz', 'abcz', 'c', 'zcba'],
    ['function', 'abcz', 'abcz', 'a', 'zcba'],
    ['function', 'abcz', 'acz', 'z', 'zcba'],
    ['list', 'acz', 'abcz', 'c', 'zcba'],
  ])('as a %s of %s and then %s, where %s fails, undoes %s', async (form, before, after, fails, order) => {
    const script = { lookup: inTurn([...before], [...after]), [fails]: refuseOn(2) };
    const run = await resetAt('z', 'listed', script, form);
    await run.handle.result();
    expect(undone(run).join('')).toBe(order);
  });
});

describe('a caught step that cannot be undone', () => {
  const options = 'cardOrInvoiceThenShip';
  const card = { step: 'card', message: 'no' };

  test('is dismissed, and the steps past the point of no return still run', async () => {
    const run = await start('asFunction', { card: refuse, 'undo card': refuse }, { options });
    await resolve(run, 'dismiss');
    expect(await run.handle.result()).toEqual({ outcome: 'dismissed', left: [card] });
    expect(run.names()).toEqual(['card', 'invoice', 'undo card', 'ship']);
    expect(await run.record()).toMatchObject({ status: 'closed', left_steps: [{ step: 'card' }] });
  });

  test('stays on record when one of those steps is dismissed too', async () => {
    const run = await start('asFunction', { card: refuse, 'undo card': refuse, ship: refuse }, { options });
    await resolve(run, 'dismiss');
    expect(await leftBy(run)).toEqual(['ship']);
    await resolve(run, 'dismiss');
    const left = [card, { step: 'ship', message: 'no' }];
    expect([(await run.handle.result()).left, (await run.record()).dismissed_steps]).toEqual([
      left,
      ['card', 'ship'],
    ]);
  });

  test('is dismissed in the reconciler, which then parks with the rest of the saga', async () => {
    const undo = gate();
    const script = { card: refuse, 'undo card': (count) => (count === 1 ? undo.wait() : refuse()) };
    const run = await start('asFunction', script, { options });
    await undo.reached;
    await run.handle.terminate();
    undo.open();
    await run.status().toBe('needs-attention');
    const reconciling = {
      handle: client.workflow.getHandle(`${run.id}/reconcile/${(await run.record()).id.slice(0, 12)}`),
    };
    await tell(reconciling, 'dismiss');
    await expect
      .poll(async () => (await reconciling.handle.query(sagaStatus)).left)
      .toMatchObject([{ step: 'test' }]);
    await tell(reconciling, 'dismiss');
    expect((await reconciling.handle.result()).left).toMatchObject([card, { step: 'test' }]);
    expect(await run.record()).toMatchObject({ status: 'closed', dismissed_steps: ['card', 'test'] });
  });
});
