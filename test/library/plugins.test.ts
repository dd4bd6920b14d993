// No plugin or type parser of the user's changes what the outbox and the inbox read.
import { CamelCasePlugin, Kysely, ParseJSONResultsPlugin, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { addToOutbox, backlog, listDeadLetters, migrate, redrive, refusal } from 'saga-chaos/activity';
import { expect, onTestFinished, test } from 'vitest';
import { eventBeds } from '../support/event-bed.ts';
import { serverHost } from '../support/servers.ts';

const bed = eventBeds(serverHost());
const TEXT = [pg.types.builtins.TEXT, pg.types.builtins.VARCHAR];
const shouting = {
  transformQuery: ({ node }) => node,
  transformResult: async ({ result }) => ({
    ...result,
    rows: result.rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([key, value]) => [key.toUpperCase(), value])),
    ),
  }),
};

test.each([
  ['plugins', [new CamelCasePlugin(), new ParseJSONResultsPlugin(), shouting], undefined],
  ['type parsers', [], { getTypeParser: (type) => (text) => (TEXT.includes(type) ? text : { text }) }],
])("events, dead letters and the backlog are read rightly under the user's %s", async (_, plugins, types) => {
  const { url, db: plain, relay, inbox, note, applied } = await bed();
  const database = { connectionString: url, types };
  const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool(database) }), plugins });
  onTestFinished(() => db.destroy());
  await sql`drop schema saga_chaos cascade`.execute(plain);
  await migrate(db);
  await migrate(db);

  const add = (n, data = { n, snake_case: '[1]' }) =>
    db
      .transaction()
      .execute((transaction) =>
        addToOutbox(transaction, { key: `${n}` }, { source: 'test', type: 'counted', subject: 'a', data }),
      );
  const [id] = [await add(1), await add(2), await add(2)];
  await expect(add(2, {})).rejects.toThrow('other data');

  let healed = false;
  const errors = [];
  const consumer = inbox({
    db,
    handle: (event, transaction) => (healed ? note(transaction, event) : Promise.reject(refusal('[]'))),
  });
  relay(
    { publish: (event) => consumer.receive(JSON.stringify(event)) },
    { database, onError: (error) => errors.push(error) },
  );
  await expect.poll(() => backlog(db)).toMatchObject([{ waiting: 0 }, { waiting: 2, deadLetters: 1 }]);
  expect(await listDeadLetters(db)).toMatchObject([
    {
      id,
      error: '[]',
      behind: 1,
      deadAt: expect.any(Date),
      body: expect.stringContaining('"snake_case":"[1]"'),
    },
  ]);
  healed = true;
  expect(await redrive(db)).toEqual([id]);
  await expect.poll(applied).toEqual(['a1', 'a2']);
  expect(errors).toEqual([]);
});
