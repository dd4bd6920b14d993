// What a saga's row holds, for a worker with a payload codec and a `db` with plugins and type parsers of its own.
import { createCipheriv, createDecipheriv, createHash, hash, randomBytes } from 'node:crypto';
import { CamelCasePlugin, Kysely, ParseJSONResultsPlugin, PostgresDialect } from 'kysely';
import pg from 'pg';
import { refusal, startReconciler } from 'saga-chaos/activity';
import { resolveSaga, sagaStatus } from 'saga-chaos/workflow';
import { beforeAll, expect, test } from 'vitest';
import { first, gate, sagaBed } from '../support/saga-bed.ts';
import { serverHost } from '../support/servers.ts';

const CARD = '4242424242424242';

const keyOf = (workflowId) => createHash('sha256').update(workflowId).digest();
/** Its key depends on the workflow, as the SDK allows. */
const codec = {
  encode: async (payloads, { workflowId }) =>
    payloads.map(({ metadata, data }) => {
      const iv = randomBytes(16);
      const hidden = createCipheriv('aes-256-ctr', keyOf(workflowId), iv).update(Buffer.from(data ?? []));
      return { metadata: { ...metadata, iv }, data: hidden };
    }),
  decode: async (payloads, { workflowId }) =>
    payloads.map(({ metadata: { iv, ...metadata }, data }) => ({
      metadata,
      data: createDecipheriv('aes-256-ctr', keyOf(workflowId), iv).update(Buffer.from(data ?? [])),
    })),
};

const host = serverHost();
let bed;
beforeAll(async () => {
  function through(_, connectionString) {
    const types = { getTypeParser: (type) => (text) => (type === pg.types.builtins.TEXT ? text : { text }) };
    const db = new Kysely({
      dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString, types }) }),
      plugins: [new CamelCasePlugin(), new ParseJSONResultsPlugin()],
    });
    host.onClose(() => db.destroy());
    return db;
  }
  bed = await sagaBed(host, { through, dataConverter: { payloadCodecs: [codec] } });
  const reconciler = startReconciler({ db: bed.workerDb, client: bed.client, intervalMs: 100, idleMs: 0 });
  host.onClose(() => reconciler.stop());
});

const decline = () => Promise.reject(refusal(`Declined: ${CARD}`));
/** The row, and whatever in it is only base64. */
async function stored(run) {
  const text = JSON.stringify(await run.record());
  return [text, ...text.match(/[\w+/]{16,}/g).map((word) => Buffer.from(word, 'base64'))].join();
}

test('inputs are sealed while the saga is open, and erased when it closes', async () => {
  const b = gate();
  const run = await bed.start('paying', { b: b.wait }, { options: CARD });
  await b.reached;
  const open = await stored(run);
  expect(Object.keys((await run.record()).compensations).sort()).toEqual(['b', 'reserve_stock']);
  expect(open).not.toContain(CARD);
  expect(open).not.toContain(hash('sha256', JSON.stringify([{ id: run.id, card: CARD }])));
  b.open();
  expect((await run.handle.result()).outcome).toBe('completed');
  expect(await run.record()).toMatchObject({
    status: 'closed',
    input_hash: expect.stringMatching(/^sealed:/),
  });
  expect((await run.record()).compensations).toEqual({});
});

test('the reconciler undoes a terminated saga with its inputs', async () => {
  const b = gate();
  const run = await bed.start('paying', { b: b.wait }, { options: CARD });
  await b.reached;
  await run.handle.terminate();
  b.open();
  await run.status().toBe('closed');
  expect(run.calls.slice(2).map(({ name, input }) => [name, input.card])).toEqual([
    ['undo b', CARD],
    ['undo a', CARD],
  ]);
});

test('a step that a reset abandons is undone', async () => {
  const b = gate();
  const script = { a: (count) => (count > 1 ? 'skip' : 'take'), b: b.wait };
  const run = await bed.start('paying', script, { options: CARD });
  await b.reached;
  await (await run.resetPoints())[0]();
  b.open();
  expect([(await run.handle.result()).outcome, run.names()]).toEqual([
    'completed',
    ['a', 'b', 'a', 'undo b'],
  ]);
});

test('a reset of a closed saga undoes the steps in its history, with the inputs that it has there', async () => {
  const run = await bed.start('paying', { b: decline }, { options: CARD });
  await run.handle.result();
  await (await run.resetPoints())[1]();
  expect((await run.handle.result()).outcome).toBe('compensated');
  expect(run.calls.slice(4).map(({ name, input }) => [name, input.card])).toEqual([['undo a', CARD]]);
  expect((await run.record()).compensations).toEqual({});
});

test("a parked saga's messages are in its status, and not in its row", async () => {
  const run = await bed.start('paying', { b: decline, 'undo b': first(decline) }, { options: CARD });
  await run.status().toBe('needs-attention');
  expect((await run.handle.query(sagaStatus)).left).toEqual([{ step: 'b', message: `Declined: ${CARD}` }]);
  expect((await run.record()).left_steps).toEqual([{ step: 'b' }]);
  await run.handle.executeUpdate(resolveSaga, { args: ['dismiss'] });
  await run.handle.result();
  expect(await stored(run)).not.toContain(CARD);
});
