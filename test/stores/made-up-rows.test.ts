// The rows that init makes up have to be ones that Postgres accepts.
import { expect, test } from 'vitest';
import { madeUpRows, missingRows } from '../../dist/chaos/init/made-up-rows.js';
import { readTables, seededValues } from '../../dist/chaos/init/seeded-rows.js';
import { createScratchDatabase, execute } from '../../dist/chaos/servers/postgres.js';
import { serverHost, sharedPostgres } from '../support/servers.ts';

const host = serverHost();

const SCHEMA = `
  create type tier as enum ('free', 'paid');
  create domain code as text not null check (value in ('north', 'south'));
  create schema billing;
  create table "User" (id int generated always as identity primary key, email text not null unique, tier tier not null,
    region code, tags text[] not null, settings jsonb not null, joined timestamptz not null, admin boolean not null,
    invited_by int references "User", deleted_at timestamp);
  create table billing.accounts (id uuid primary key default gen_random_uuid(), "userId" int not null references "User",
    currency varchar(2) not null, state varchar(9) not null check (state in ('open', 'closed')));
  create table shop_order (id bigserial primary key, account_id uuid references billing.accounts, total numeric not null);
  create table invoices (order_id bigint primary key references shop_order);
  create table transfers (id text primary key, account_id uuid not null references billing.accounts);`;

/** The tables once the made-up rows are in them. */
async function seeded(fields, calls, seed = '') {
  const url = await createScratchDatabase(host, await sharedPostgres(host));
  await execute(url, SCHEMA + seed);
  const tables = await readTables(url);
  await execute(url, (await madeUpRows(url, missingRows(fields, tables, calls), tables)) ?? 'select');
  return (await readTables(url)).filter(({ rows }) => rows.length > 0);
}
const counts = (tables) => Object.fromEntries(tables.map(({ name, rows }) => [name, rows.length]));

test('a row gets what its columns require, and the rows that it refers to', async () => {
  const [user, account, ...rest] = await seeded(['accountId'], ['select billing.accounts']);
  expect(user.rows).toMatchObject([{ tier: 'free', region: 'north', invited_by: null, deleted_at: null }]);
  expect(account.rows).toEqual([
    { id: '00000000-0000-4000-8000-000000000001', userId: 1, currency: 'US', state: 'open' },
  ]);
  expect(rest).toEqual([]);
});

test('the rows of one input belong together, and a table may be named after its module', async () => {
  const [fields, calls] = [['order_id', 'account_id'], ['select shop_order']];
  const tables = await seeded(fields, calls);
  expect(counts(tables)).toEqual({ User: 1, accounts: 1, shop_order: 1 });
  expect(Object.fromEntries(seededValues(fields, tables, calls)[0])).toEqual({
    order_id: 1,
    account_id: tables[1].rows[0].id,
  });
});

test('two fields for one table get two rows, and a table that the saga inserts into gets none', async () => {
  const tables = await seeded(['transferId', 'fromAccountId', 'toAccountId'], ['insert transfers']);
  expect(counts(tables)).toEqual({ User: 1, accounts: 2 });
});

test('nothing is made up for a table that the saga has nothing to do with, or that has rows', async () => {
  expect(await seeded(['userId'], ['POST /mails'])).toEqual([]);
  const tables = await seeded(
    ['orderId'],
    ['select shop_order'],
    'insert into shop_order (total) values (5)',
  );
  expect(counts(tables)).toEqual({ shop_order: 1 });
});
