// A producer whose database goes back in time, and gives a subject's numbers out again.
import { sql } from 'kysely';
import {
  addToOutbox,
  backlog,
  createDatabase,
  discard,
  listDeadLetters,
  redrive,
  refusal,
} from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { RelaySession } from '../../dist/activities/outbox/relay-session.js';
import { NOTHING } from '../../dist/activities/outbox/slots.js';
import { startPostgres } from '../../dist/chaos/servers/postgres.js';
import { startRedis } from '../../dist/chaos/servers/redis.js';
import { eventBeds, message } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const host = serverHost();
const bed = eventBeds(host);

/**
 * Plays a producer's history, such as '1 backup 2 restore 3', on the subject `a`. `2=5` adds the key 2 with the data 5.
 * Resolves to the events as the relay sends them, in the order in which they were added.
 */
async function produce(history) {
  const { db, relay } = await bed();
  const sent = [];
  const running = relay({ publish: async (event) => sent.push(JSON.stringify(event)) });
  for (const step of history.split(' ')) {
    if (step === 'backup')
      await sql`drop table if exists backup; create table backup as table saga_chaos.outbox_subjects`.execute(
        db,
      );
    else if (step === 'restore')
      await sql`delete from saga_chaos.outbox where sequence > coalesce((select last_sequence from backup), 0);
        delete from saga_chaos.outbox_subjects;
        insert into saga_chaos.outbox_subjects overriding system value table backup`.execute(db);
    else {
      const [key, n = key] = step.split('=');
      const event = { source: 'test', type: 'counted', subject: 'a', data: { n: Number(n) } };
      await db.transaction().execute((transaction) => addToOutbox(transaction, { key }, event));
      await expect.poll(async () => (await backlog(db))[0].waiting, { interval: 5 }).toBe(0);
    }
  }
  await running.stop();
  return sent;
}

async function deliver(inbox, sent, order) {
  for (const index of order) await inbox.receive(sent[index - 1]);
}

const names = (numbers) => [...numbers].map((n) => `a${n}`);

test('events that follow a base backup are applied after those that it lacks', async () => {
  const { inbox, applied, relay } = await bed();
  const consumer = inbox();
  const to = { publish: (event) => consumer.receive(JSON.stringify(event)) };
  const first = await startPostgres(host);
  const original = await bed(first);
  await original.add('a1');
  const copy = await startPostgres(host, { copyOf: { url: first, standby: false } });
  await original.add('a2');
  original.relay(to);
  await expect.poll(applied).toEqual(names('12'));

  const database = Object.assign(new URL(original.url), { port: new URL(copy).port }).href;
  const db = createDatabase({ connectionString: database, deadlineMs: 60_000 });
  onTestFinished(() => db.destroy());
  for (const n of [3, 4]) {
    const event = { source: 'test', type: 'counted', subject: 'a', data: { n } };
    await db.transaction().execute((transaction) => addToOutbox(transaction, { key: `${n}` }, event));
  }
  relay(to, { database });
  await expect.poll(applied).toEqual(names('1234'));
});

test.each([
  ['1 backup 2 restore 3 4', '1243', '1234'],
  ['1 backup 2 restore 3 4', '1232414', '1234'],
  ['1 backup 2 3 4 restore 5 6', '123465', '123456'],
  ['1 backup 2 restore 3 4', '4321', '1234'],
  ['backup 1 2 restore 3 4', '1243', '1234'],
  ['1 backup 2 restore 3 restore 4 5', '12354', '12345'],
  // The relay never sent event 2.
  ['1 backup 2 restore 3 4', '143', '134'],
  // A retry adds event 2 again, under a new number or under its old one.
  ['1 backup 2 restore 3 2 4', '12543', '1234'],
  ['1 backup 2 restore 2 3', '1243', '123'],
  ['1 backup 2 restore 2 3', '3421', '123'],
])('of the history "%s", delivered as %s, %s are applied', async (history, order, expected) => {
  const [sent, { db, inbox, applied }] = await Promise.all([produce(history), bed()]);
  await deliver(inbox(), sent, order);
  await expect.poll(() => backlog(db)).toHaveLength(1);
  expect(await applied()).toEqual(names(expected));
});

test('the cache does not hide an event that was added again, for which the next one waits', async () => {
  const [sent, { inbox, applied }] = await Promise.all([produce('1 backup 2 restore 2 3'), bed()]);
  const url = await startRedis(host);
  const cached = inbox({ cache: { url } });
  await deliver(cached, sent, '1212121234');
  await expect.poll(applied).toEqual(names('123'));
});

test.each([
  ['fails', new Error('down')],
  ['is a dead letter', refusal('no')],
])("the restored producer's events wait behind an older one that %s", async (_, error) => {
  const [sent, { db, inbox, note, applied }] = await Promise.all([
    produce('1 backup 2 3 restore 4 5'),
    bed(),
  ]);
  let healed = false;
  const handle = (event, transaction) =>
    event.data.n === 2 && !healed ? Promise.reject(error) : note(transaction, event);
  await deliver(inbox({ handle }), sent, '12345');
  expect(await applied()).toEqual(['a1']);
  healed = true;
  await redrive(db);
  await expect.poll(applied).toEqual(names('12345'));
});

test.each([
  [redrive, '1342'],
  [discard, '134'],
])(
  'one that was taken back and comes late is a dead letter that holds up no other (%#)',
  async (decide, expected) => {
    const [sent, { db, inbox, applied }] = await Promise.all([produce('1 backup 2 restore 3 4'), bed()]);
    await deliver(inbox(), sent, '1324');
    expect([await applied(), await listDeadLetters(db)]).toMatchObject([
      names('134'),
      [{ error: expect.stringContaining('after a later event was applied'), behind: 0 }],
    ]);
    await decide(db, {});
    await expect.poll(() => backlog(db)).toHaveLength(1);
    expect(await applied()).toEqual(names(expected));
  },
);

test('a key that the producer has forgotten, and uses for other data, makes a dead letter', async () => {
  const [sent, { db, inbox, applied }] = await Promise.all([produce('1 backup 2 restore 2=7 8'), bed()]);
  await deliver(inbox(), sent, '1234');
  expect(await listDeadLetters(db)).toMatchObject([
    { error: expect.stringContaining('used a key twice'), behind: 1 },
  ]);
  await redrive(db);
  await expect.poll(applied).toEqual(names('1278'));
});

test('events with no stamps that reuse numbers are applied as they come', async () => {
  const { inbox, applied } = await bed();
  const again = (n) => message('a', n, { id: `again${n}`, data: { n: n + 1 } });
  await deliver(inbox(), [message('a', 1), message('a', 2), again(2), again(3)], '123234');
  expect(await applied()).toEqual(names('1234'));
});

test('an inbox of the release before, which moves the number alone, holds nothing up', async () => {
  const [sent, { db, inbox, applied }] = await Promise.all([produce('1 2 3 4'), bed()]);
  const consumer = inbox();
  await deliver(consumer, sent, '1');
  await sql`update saga_chaos.inbox_subjects set last_sequence = 2`.execute(db);
  await deliver(consumer, sent, '43');
  await expect.poll(applied).toEqual(names('134'));
});

test('nor does it leave the next event waiting behind one that was overtaken', async () => {
  const [sent, { db, inbox, applied }] = await Promise.all([produce('1 2 3 4'), bed()]);
  const consumer = inbox({ joinMidway: true });
  await deliver(consumer, sent, '21');
  await sql`update saga_chaos.inbox_subjects set last_sequence = 3`.execute(db);
  await deliver(consumer, sent, '4');
  expect(await applied()).toEqual(names('24'));
});

test("a relay's report from before the restore does not count for the event that took its number", async () => {
  const [before, after] = [await bed(), await bed()];
  const sessions = [];
  for (const { url, add } of [before, after]) {
    await add('a1');
    const session = new RelaySession({ connectionString: url, query_timeout: 60_000 }, () => {});
    onTestFinished(() => session.close());
    sessions.push({ session, ...(await session.exchange([], { ...NOTHING, oldest: 1 }, 600_000)) });
  }
  await sessions[1].session.exchange([{ ...sessions[0].runs[0], next: 2, retry_ms: 0 }], NOTHING, 1);
  expect((await backlog(after.db))[0].waiting).toBe(1);
});

test("a retry is not taken for a second event because a dump's transaction id comes round again", async () => {
  const { db } = await bed();
  const event = { source: 'test', type: 'counted', subject: 'a', data: null };
  const id = await db.transaction().execute((transaction) => addToOutbox(transaction, { key: 'k' }, event));
  await db.transaction().execute(async (transaction) => {
    await sql`update saga_chaos.outbox set added_by = pg_current_xact_id()`.execute(transaction);
    expect(await addToOutbox(transaction, { key: 'k' }, event)).toBe(id);
  });
});
