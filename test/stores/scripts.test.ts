import pg from 'pg';
import { expect, test } from 'vitest';
import { startPostgresStore } from '../../dist/chaos/run/stores/postgres-store.js';
import { runScript } from '../../dist/chaos/servers/postgres-script.js';
import { createScratchDatabase } from '../../dist/chaos/servers/postgres.js';
import { serverHost, sharedPostgres } from '../support/servers.ts';

const host = serverHost();

test.each([
  ['an index made concurrently', "insert into t values ('é;'); -- a;\ncreate index concurrently on t (a)"],
  [
    'that, after a commit',
    'begin; insert into t values ($$é;$$); commit; create index concurrently on t (a);',
  ],
  [
    'a slot for change data capture',
    "select pg_create_logical_replication_slot('cdc', 'pgoutput', true); insert into t values ('é;')",
  ],
  [
    'a role that the server has',
    "insert into t values ('é;'); create role postgres; create database postgres;",
  ],
  ['a new value of an enum', "alter type e add value 'é;'; insert into t values ('é;'::e);"],
  ["psql's commands", "\\c shop\n\\restrict Ab1\r\ninsert into t values ('é;');\n\\unrestrict Ab1\n"],
])('a migration with %s runs once', async (_, sql) => {
  const url = await createScratchDatabase(host, await sharedPostgres(host));
  await runScript(url, "create table t (a text); create type e as enum ('a')");
  await runScript(url, sql);
  const client = new pg.Client(url);
  await client.connect();
  expect((await client.query('select a from t').finally(() => client.end())).rows).toEqual([{ a: 'é;' }]);
});

test("a migration drops no database of the user's server, and changes none of its roles", async () => {
  const server = await sharedPostgres(host);
  const theirs = await createScratchDatabase(host, server);
  const name = new URL(theirs).pathname.slice(1);
  const servers = { createDatabase: () => createScratchDatabase(host, server), sharesPostgres: true };
  const { migrate } = await startPostgresStore({ host }, servers);
  for (const statement of [
    `drop database if exists ${name}`,
    `alter database ${name} rename to other`,
    "alter role shop password 'new'",
  ])
    await expect(migrate(`create table t ();\n${statement};\n\\c ${name}\n`)).rejects.toThrow(
      `or this statement:\n${statement}`,
    );
  for (const harmless of ['', '-- drop database shop', 'create table t (); alter table t rename to u'])
    await migrate(harmless);
  await runScript(theirs, 'select');
});
