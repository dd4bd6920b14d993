import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { entriesOf } from '../../dist/chaos/core/journal.js';
import { pointId } from '../../dist/chaos/core/plan.js';
import { Recorder } from '../../dist/chaos/core/recorder.js';
import { LiveCall } from '../../dist/chaos/trial/live-call.js';
import { requestState } from '../../dist/chaos/trial/stores/call-state.js';
import { StoreWatch } from '../../dist/chaos/trial/stores/store-watch.js';
import { at } from '../support/journals.ts';

const [A, B] = ['taaaaaaaaaaa1', 'tbbbbbbbbbbb2'];
const [WORKER, SERVER, SUITE] = [1, 2, 3];
const REQUEST = { protocol: 'http', name: 'POST /pay', target: { host: '127.0.0.1', port: 1 } };
const STATEMENT = { protocol: 'postgres', name: 'select pay', link: 1, commits: true };

/** Two trials on a store whose commits are heard as late as can be. */
async function bed() {
  const watch = new StoreWatch(() => true);
  const unheard = [];
  const feed = {
    store: 'postgres',
    async catchUp() {
      for (const [session, rows] of unheard.splice(0)) watch.listener('postgres')(session)?.({ rows });
    },
    carries: () => true,
    sessionOf: () => WORKER,
    isRunning: () => false,
  };
  watch.feeds.set('postgres', feed);
  watch.servers.set('postgres', new Set([SERVER]));
  const options = { worker: { links: new Map([[1, { link: {} }]]) }, timings: {} };
  const trials = {};
  for (const id of [A, B]) {
    trials[id] = { id, recorder: new Recorder(), options };
    await watch.prepare(id, async () => {});
  }
  return {
    ...{ watch, feed, options },
    commit: (session, table, note) => unheard.push([session, [{ table, after: { note } }]]),
    /** Gives the function that ends the call. */
    async start(id, activity, info) {
      const call = new LiveCall(at(activity, 1, { call: info.name, nth: 1 }), info);
      await watch.watch(trials[id], call.at, info, call);
      return (error) => {
        trials[id].recorder.add({ type: 'call-ended', at: call.at, error });
        call.ended.resolve();
        return setImmediate();
      };
    },
    async read(id) {
      const { recorder } = trials[id];
      await watch.finish(trials[id], 1000);
      return [
        ...entriesOf(recorder, 'disturbed').map(({ type }) => type),
        ...entriesOf(recorder, 'changes').map(({ at, changes }) => `${pointId(at)} ${changes[0].table}`),
      ];
    },
  };
}

test('a connection that changes hands leaves each commit with its own call, and none of its idle time', async () => {
  const { start, commit, read } = await bed();
  for (const id of [A, B]) {
    commit(WORKER, 'background');
    const end = await start(id, 'pay', STATEMENT);
    commit(WORKER, id === A ? 'first' : 'second');
    commit(SUITE, 'seeds', id);
    await end();
  }
  commit(WORKER, 'background');
  expect([await read(A), await read(B)]).toEqual([['pay:select-pay first'], ['pay:select-pay second']]);
});

test('a statement that outlives its connection is waited for', async () => {
  const { start, commit, read, feed } = await bed();
  const end = await start(A, 'pay', STATEMENT);
  await end('the connection closed');
  let asked = 0;
  feed.isRunning = () => ++asked === 1 || !commit(WORKER, 'late');
  expect(await read(A)).toEqual(['pay:select-pay late']);
});

test('trials whose statements queue on one connection run again, on workers of their own', async () => {
  const { start, commit, read, options } = await bed();
  await start(A, 'pay', STATEMENT);
  await start(B, 'pay', { ...STATEMENT, link: undefined, queuedOn: 1 });
  commit(WORKER, 'payments');
  expect([await read(A), await read(B)]).toEqual([['disturbed'], ['disturbed']]);
  expect(options.timings.sharesConnections).toBe(true);
});

test("of requests that overlap, a row's identity names the one", async () => {
  const { start, commit, read } = await bed();
  await start(A, 'pay', REQUEST);
  await start(B, 'pay', REQUEST);
  commit(SERVER, 'payments', `order-${B}`);
  expect([await read(A), await read(B)]).toEqual([[], ['pay:post-pay payments']]);
});

test('with no identity nothing is guessed, and from then on requests take turns', async () => {
  const { start, commit, read } = await bed();
  const ends = [await start(A, 'pay', REQUEST), await start(B, 'pay', REQUEST)];
  commit(SERVER, 'payments');
  for (const end of ends) await end();

  await Promise.all(
    [A, B].map(async (id) => {
      const end = await start(id, 'ship', REQUEST);
      await setImmediate();
      commit(SERVER, id === A ? 'first' : 'second');
      await end();
    }),
  );
  expect([await read(A), await read(B)]).toEqual([
    ['disturbed', 'ship:post-pay first'],
    ['disturbed', 'ship:post-pay second'],
  ]);
});

test('what a server also writes with no request open is laid on none', async () => {
  const { start, commit, read } = await bed();
  const end = await start(A, 'pay', REQUEST);
  commit(SERVER, 'payments', A);
  commit(SERVER, 'jobs', A);
  await end();
  commit(SERVER, 'jobs', A);
  await start(B, 'pay', REQUEST);
  expect(await read(A)).toEqual(['pay:post-pay payments']);
});

test("what another trial's input has a server write is not laid on an open request", async () => {
  const { start, commit, read, watch } = await bed();
  await start(A, 'pay', REQUEST);
  await watch.prepare(B, async () => commit(SERVER, 'accounts'));
  expect(await read(A)).toEqual(['disturbed']);
});

test('a commit that comes after its answer is laid on the call that an earlier trial has it at', async () => {
  const { start, commit, read } = await bed();
  const endFirst = await start(A, 'pay', REQUEST);
  commit(SERVER, 'payments', A);
  await endFirst();
  expect(await read(A)).toEqual(['pay:post-pay payments']);
  const end = await start(B, 'pay', REQUEST);
  await end();
  commit(SERVER, 'payments', B);
  expect(await read(B)).toEqual(['pay:post-pay payments']);
});

test.each([
  ['none of which has arrived', 0, 0, 'held'],
  ['that was cut short', 40, 0, 'held'],
  ['that its service still has', 100, 0, 'open'],
  ['whose answer was lost', 100, 17, 'over'],
])('a request that its caller has given up, and %s', async (_, received, sent, state) => {
  const recorder = new Recorder();
  const call = new LiveCall(at('pay'), REQUEST);
  call.link = { tap: { trace: { received: { bytes: received }, sent: { bytes: sent } } } };
  const stateOf = requestState(call, recorder);
  recorder.add({ type: 'call-ended', at: call.at, error: 'reset' });
  call.end();
  call.traced.resolve({ sent: { bytes: 100 } });
  await setImmediate();
  expect(stateOf()).toBe(state);
});

test("a request that outlives its trial does not have its writes laid on another's", async () => {
  const { start, commit, read } = await bed();
  await start(A, 'pay', REQUEST);
  await read(A);
  await start(B, 'pay', REQUEST);
  commit(SERVER, 'payments');
  expect(await read(B)).toEqual(['disturbed']);
});
