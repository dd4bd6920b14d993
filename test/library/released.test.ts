// The database of each release, on today's code.
import { json } from 'node:stream/consumers';
import { sql } from 'kysely';
import pg from 'pg';
import {
  addToOutbox,
  agentActivities,
  backlog,
  createDatabase,
  listDeadLetters,
  migrate,
  migrateKinesis,
  redrive,
  startInbox,
  startKinesisConsumer,
  startReconciler,
  startRelay,
} from 'saga-chaos/activity';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { BRISK, message, recording, stopping } from '../support/event-bed.ts';
import { listen } from '../support/listen.ts';
import { readReleased, RELEASES } from '../support/released.ts';
import { sagaBed } from '../support/saga-bed.ts';
import { serverHost, sharedPostgres } from '../support/servers.ts';

// Its rows are made years old, so that the tests do the same on any date.
const dumpOf = (release) =>
  readReleased(release, 'database.sql').replace(/'\d{4}(?=-\d\d-\d\d \d\d:)/g, "'2020");

const host = serverHost();
let server;
beforeAll(async () => void (server = await sharedPostgres(host)));

async function database(statements = '') {
  const url = await createScratchDatabase(host, server);
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statements).finally(() => client.end());
  const db = createDatabase({ connectionString: url, deadlineMs: 60_000 });
  onTestFinished(() => db.destroy());
  return { url, db };
}

const select = async (db, text) => (await sql.raw(text).execute(db)).rows;
const waiting = async (db) => (await backlog(db)).reduce((sum, each) => sum + each.waiting, 0);
const bySubject = (names) =>
  names.toSorted((a, b) => a.match(/^[a-z-]+/)[0].localeCompare(b.match(/^[a-z-]+/)[0]));

test.each(RELEASES)('%s: every row survives `migrate`', async (release) => {
  const { db } = await database(dumpOf(release));
  const tables = {
    sagas: ['id', 5],
    outbox: ['position', 24],
    outbox_subjects: ['stream', 10],
    outbox_queue: ['position', 10],
    inbox: ['id', 10],
    inbox_subjects: ['subject', { '1762d3b': 4, '0347113': 5 }[release]],
    inbox_waiting: ['id', 4],
  };
  const rows = () =>
    Promise.all(
      Object.entries(tables).map(([name, [key]]) =>
        select(db, `select * from saga_chaos.${name} order by ${key}`),
      ),
    );
  const before = await rows();
  expect(before.map(({ length }) => length)).toEqual(Object.values(tables).map(([, count]) => count));
  await migrate(db);
  expect(await rows()).toMatchObject(before);
});

test.each(RELEASES)(
  '%s: it migrates to the schema of a new database, so no released migration has changed',
  async (release) => {
    async function schema({ db }) {
      await migrate(db);
      await migrateKinesis(db);
      // Only the releases' own migrators use these, so a second `migrate` has to do without them.
      await select(db, 'drop table if exists saga_chaos.kysely_migration_lock, saga_chaos.migrations');
      await migrate(db);
      return select(
        db,
        `select concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, generation_expression) as part
      from information_schema.columns where table_schema like 'saga_chaos%'
      union all select indexdef from pg_indexes where schemaname like 'saga_chaos%'
      union all select conrelid::regclass || ' ' || pg_get_constraintdef(oid) from pg_constraint
      where connamespace::regnamespace::text like 'saga_chaos%'
      union all select pg_get_functiondef(oid) from pg_proc where pronamespace = 'saga_chaos'::regnamespace
      order by 1`,
      );
    }
    const upgraded = await schema(await database(dumpOf(release)));
    expect(upgraded).toContainEqual({ part: 'outbox_queue attempts int4 NO 0' });
    expect(upgraded).toEqual(await schema(await database()));
  },
);

test.each(RELEASES)(
  '%s: waiting events are published and applied, once and in order, and dead letters after a redrive',
  async (release) => {
    const { url, db } = await database(dumpOf(release));
    // Takes the server's transaction ids past the dump's, as they are where it was written.
    await sql`do $$ begin
    while pg_current_xact_id() <= any(select added_by from saga_chaos.outbox) loop commit; end loop;
  end $$`.execute(db);
    await migrate(db);
    expect(await listDeadLetters(db)).toMatchObject([
      { consumer: null, subject: 'unsent', error: 'The receiver said no', behind: 1 },
      { consumer: 'test', subject: 'unapplied', error: 'The handler said no', behind: 1 },
    ]);

    // Number 3 is a retry of an event that the release added.
    for (const n of [3, 4]) {
      const event = { source: 'test', type: 'counted', subject: 'applied', data: { n } };
      await db
        .transaction()
        .execute((transaction) => addToOutbox(transaction, { key: `applied-${n}` }, event));
    }

    const applied = [];
    const inbox = stopping(
      startInbox({
        ...{ db, consumer: 'test', schemas: { counted: z.object({ n: z.int() }) }, ...BRISK },
        ignoreOtherTypes: true,
        handle: async ({ subject, data }) => applied.push(subject + data.n),
      }),
    );
    const [{ event }] = await select(
      db,
      "select event from saga_chaos.outbox where event->>'subject' = 'applied' and sequence = 1",
    );
    expect(await inbox.receive(JSON.stringify({ ...event, subjectsequence: 1 }))).toBe('duplicate');

    const to = recording((_, each) => inbox.receive(JSON.stringify(each)));
    stopping(startRelay({ database: url, to, timeoutMs: 60_000, ...BRISK }));
    await expect.poll(() => waiting(db)).toBe(4);
    expect(bySubject(to.sent)).toEqual([
      ...['applied3', 'applied4', 'failing1', 'failing2'],
      ...['reserve.done', 'pay.done', 'ship.undone'].map((type) => `order-mid-compensation ${type}`),
      ...['reserve.done', 'pay.done'].map((type) => `order-mid-step ${type}`),
    ]);
    expect(bySubject(applied.splice(0))).toEqual([
      'applied3',
      'applied4',
      'failing1',
      'failing2',
      'retried1',
      'retried2',
    ]);

    expect(await redrive(db)).toHaveLength(2);
    await expect.poll(() => waiting(db)).toBe(0);
    expect(bySubject(applied)).toEqual(['unapplied1', 'unapplied2', 'unsent1', 'unsent2']);
  },
);

test('0347113: a Kinesis consumer goes on from its checkpoint, and a copy of a pruned event is a duplicate', async () => {
  const { db } = await database(dumpOf('0347113'));
  const shards = await select(db, 'select * from saga_chaos_kinesis.shards order by shard');
  expect(shards.map(({ checkpoint }) => checkpoint)).toEqual([null, expect.stringMatching(/^\d{56}$/)]);
  await migrate(db);
  await migrateKinesis(db);

  const applied = [];
  const inbox = stopping(
    startInbox({
      ...{ db, consumer: 'test', schemas: { counted: z.object({ n: z.int() }) }, ...BRISK },
      handle: async ({ subject, data }) => void (subject === 'pruned' && applied.push(data.n)),
    }),
  );
  const pruned = (n) => message('pruned', n, { id: `pruned-${n}` });
  expect(await inbox.receive(pruned(2))).toBe('duplicate');

  // The stream that the release read is gone. This one has its shards, and the stored iterators have expired.
  const asked = {};
  const kinesis = {
    putRecord() {},
    listShards: async () => ({
      Shards: shards.map(({ shard, first_sequence }) => ({
        ShardId: shard,
        SequenceNumberRange: { StartingSequenceNumber: first_sequence },
      })),
    }),
    async getShardIterator({ ShardId, ShardIteratorType, StartingSequenceNumber }) {
      asked[ShardId] = [ShardIteratorType, StartingSequenceNumber];
      return { ShardIterator: ShardId };
    },
    async getRecords({ ShardIterator }) {
      if (!asked[ShardIterator])
        throw Object.assign(new Error('Expired'), { name: 'ExpiredIteratorException' });
      return { Records: ShardIterator === shards[1].shard ? [{ SequenceNumber: '9', Data: pruned(3) }] : [] };
    },
  };
  stopping(startKinesisConsumer({ kinesis, db, consumer: 'test', inbox, ...BRISK }));
  await expect
    .poll(() => ({ asked, applied }))
    .toEqual({
      asked: {
        [shards[0].shard]: ['TRIM_HORIZON', undefined],
        [shards[1].shard]: ['AFTER_SEQUENCE_NUMBER', shards[1].checkpoint],
      },
      applied: [3],
    });
});

test.each(RELEASES)(
  '%s: open sagas whose workflows are gone are undone from their records, under the recorded keys',
  async (release) => {
    const calls = {};
    const { server: service, url } = await listen({}, async (request, response) => {
      const { orderId, reference } = await json(request);
      (calls[orderId] ??= []).push([request.url, request.headers['idempotency-key'], reference]);
      response.setHeader('content-type', 'application/json').end('{}');
    });
    onTestFinished(() => void service.close());
    const activities = agentActivities({
      models: {},
      services: { inventory: url, payment: url, carrier: url },
    });

    const { db, client } = await sagaBed(host, { activities });
    await sql.raw(`drop schema saga_chaos cascade; ${dumpOf(release)}; reset all`).execute(db);
    const records = await select(db, "select * from saga_chaos.sagas where status <> 'closed'");
    await migrate(db);

    stopping(startReconciler({ db, client, intervalMs: 200, idleMs: 0 }));
    await expect
      .poll(() => select(db, 'select workflow_id, direction, status from saga_chaos.sagas order by 1'))
      .toEqual(
        ['completed', 'mid-compensation', 'mid-step', 'parked', 'resolved'].map((name) => ({
          workflow_id: `order-${name}`,
          direction: name === 'completed' ? 'forward' : 'back',
          status: 'closed',
        })),
      );

    const unerased =
      "select id from saga_chaos.sagas where compensations <> '{}' or left_steps::text ~ 'message'";
    await expect.poll(() => select(db, unerased)).toEqual([]);

    const undoing = (id, ...steps) =>
      steps.map((step) => {
        const { compensations } = records.find((record) => record.workflow_id === id);
        const { input, context } = JSON.parse(compensations[step]);
        return [input.path, context.key, context.stepKey];
      });
    expect(calls).toEqual({
      'order-mid-step': undoing('order-mid-step', 'ship', 'pay', 'reserve'),
      'order-mid-compensation': undoing('order-mid-compensation', 'ship', 'pay', 'reserve'),
      'order-parked': undoing('order-parked', 'pay', 'reserve'),
    });
  },
);
