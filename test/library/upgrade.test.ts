// What a process of the first release does to the database, beside today's code.
import { sql } from 'kysely';
import { backlog, createDatabase } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { migrateSchema } from '../../dist/activities/database/migrate-schema.js';
import { eventBeds, message, recording } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost());

test("its relay's leases and reports count", async () => {
  const { db, add, relay } = await bed();
  const exchange = async (reports, wanted) =>
    (
      await sql`select * from saga_chaos.relay_exchange(${JSON.stringify(reports)}, ${wanted}, 16, 600000)`.execute(
        db,
      )
    ).rows;
  await add('a1', 'a2', 'a3');
  const leased = (await exchange([], 10)).filter(({ stream }) => stream);
  expect(leased.map(({ sequence }) => sequence)).toEqual([1, 2, 3]);

  const to = recording();
  relay(to);
  await add('b1');
  await expect.poll(() => to.sent).toEqual(['b1']);
  const [{ stream, lease }] = leased;
  await exchange([{ stream, lease, first: 1, next: 2, error: 'down', retry_ms: 1 }], 0);
  await expect.poll(async () => (await backlog(db))[0].waiting).toBe(0);
  expect(to.sent).toEqual(['b1', 'a2', 'a3']);
});

test("its inbox's turn is respected, and so is its record of an event", async () => {
  const { db, inbox, applied } = await bed();
  const consumer = inbox({ timeoutMs: 2000 });
  await db.transaction().execute(async (old) => {
    await sql`select pg_advisory_xact_lock(hashtextextended('["test","test","a"]', 0))`.execute(old);
    expect([await consumer.receive(message('a', 1)), await applied()]).toEqual(['waiting', []]);
    await sql`insert into saga_chaos.inbox (consumer, source, id) values ('test', 'test', 'a1');
      insert into saga_chaos.inbox_subjects values ('test', 'test', 'a', 1)`.execute(old);
  });
  await consumer.receive(message('a', 2));
  await expect.poll(() => backlog(db)).toHaveLength(1);
  expect(await applied()).toEqual(['a2']);
});

test("a migration may outlast the database's deadline, and one that fails leaves nothing", async () => {
  const { url, db: direct } = await bed();
  const db = createDatabase({ connectionString: url, deadlineMs: 1500, connectionTimeoutMillis: 60_000 });
  onTestFinished(() => db.destroy());
  const slow = { 1: 'create table own.made as select 1 from pg_sleep(1.6)' };
  await expect(migrateSchema(direct, 'own', { 1: 'create table own.made ()', 2: 'wrong' })).rejects.toThrow(
    'schema own',
  );
  await migrateSchema(db, 'own', slow);
  expect((await sql`select from own.made`.execute(direct)).rows).toHaveLength(1);
});
