import { existsSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startFileStore } from '../../dist/chaos/run/stores/file-store.js';
import { allow, confine } from '../../dist/chaos/servers/confine.js';
import { runPrepare } from '../../dist/chaos/servers/prepare.js';
import { inWords } from '../support/changes.ts';
import { scratchFolder, serverHost } from '../support/servers.ts';

const [host, scratch] = [serverHost(), scratchFolder()];
const newFolder = () => mkdtempSync(join(scratch, 'app-'));
const UNCONFINED = { confine: async () => undefined };

function open(file) {
  const db = new Database(file);
  onTestFinished(() => db.close());
  return db;
}

describe.each(['delete', 'wal'])('with journal_mode = %s, and a client that stays connected', (mode) => {
  async function start() {
    const feeds = [];
    const store = await startFileStore(
      { host, watch: { files: { feeds } } },
      { confine },
      { sqlite: 'app.db' },
      newFolder(),
    );
    await store.migrate(`pragma journal_mode = ${mode};
      create table stock (sku text collate nocase primary key, n int, data text) without rowid;
      create table "odd ""log""" (line text);
      create table orders (id integer primary key autoincrement, note blob);
      create virtual table words using fts5 (word);
      insert into stock values ('a', 9007199254740993, '{"left": 5}')`);
    const db = open(store.env.SQLITE_PATH);
    feeds[0].read(false);
    const changesOf = (...texts) =>
      inWords(texts.map((text) => (db.exec(text), { rows: feeds[0].read(true) })));
    return { store, db, changesOf };
  }

  test('each committed change is read', async () => {
    const { changesOf } = await start();
    const LOG = `insert into "odd ""log""" values ('a')`;
    expect(
      changesOf(LOG, LOG, `update stock set n = n - 1, data = '{"left": 3}'`, 'delete from stock'),
    ).toEqual([
      ['insert odd "log"#1'],
      ['insert odd "log"#2'],
      ['update stock#3 n=-1 data.left=-2'],
      ['delete stock#3'],
    ]);
    expect(changesOf('create table later as select 1 as n', `insert into words values ('a')`)).toEqual([
      ['insert later#1'],
    ]);
  });

  test('a transaction counts only once it commits, even if it has spilt into the file', async () => {
    const { changesOf } = await start();
    const FILL = 'insert into orders (note) values (zeroblob(200000)), (zeroblob(200000))';
    changesOf(FILL);
    const SPILL = `pragma cache_size = 1; begin; update stock set n = 0; update orders set note = randomblob(200000); ${FILL}`;
    expect(changesOf(SPILL, 'rollback')).toEqual([]);
    expect(changesOf(SPILL, 'commit').map(({ length }) => length)).toEqual([5]);
  });

  test('rows and the next id are put back, and workers are stopped only for a new table or a lock', async () => {
    const { store, db } = await start();
    const [putBack, stop] = [store.save(), vi.fn(async () => db.inTransaction && db.exec('rollback'))];
    for (const [work, stops] of [
      ['delete from stock', 0],
      ['create table later (n)', 1],
      ['begin; delete from stock', 2],
      ['select 1', 2],
    ]) {
      expect(db.prepare('insert into orders default values').run().lastInsertRowid).toBe(1);
      db.exec(work);
      await putBack(stop);
      expect([db.prepare('select sku from stock').all(), stop.mock.calls.length]).toEqual([
        [{ sku: 'a' }],
        stops,
      ]);
    }
  });
});

test("a command finds each copy at the user's own path, and whatever else it makes there is kept", async () => {
  const folder = newFolder();
  open(join(folder, 'app.db')).exec(
    'pragma journal_mode = wal; create table posts (id); insert into posts values (1)',
  );
  symlinkSync('app.db', join(folder, 'link.db'));
  writeFileSync(
    join(folder, 'seed.py'),
    `import sqlite3
for name, text in [('link.db', 'update posts set id = id + 1'), ('data/new.db', 'create table made (id)')]:
    with sqlite3.connect(name) as db: db.execute(text)
open('built', 'w')`,
  );
  const own = () => ['app.db', 'app.db-wal'].map((name) => readFileSync(join(folder, name), 'base64'));
  const before = own();

  const store = await startFileStore({ host }, { confine }, { sqlite: ['app.db', 'data/new.db'] }, folder);
  const confinement = await confine(host, 'test');
  await allow(confinement, { named: [], usual: {}, watched: [] });
  await runPrepare('python3 seed.py', folder, store.env, [], confinement);
  store.prepared(false);

  expect(open(store.env.SQLITE_PATH).prepare('select id from posts').all()).toEqual([{ id: 2 }]);
  expect(open(store.env.SQLITE_PATH_2).prepare('select id from made').all()).toEqual([]);
  expect([own(), readdirSync(join(folder, 'data')), existsSync(join(folder, 'built'))]).toEqual([
    before,
    [],
    true,
  ]);
});

test('with no sandbox, the suite has to lead the code to the copy', async () => {
  const start = (env) => startFileStore({ host }, UNCONFINED, { sqlite: 'app.db', env }, newFolder());
  await expect(start()).rejects.toThrow("env: { DB_FILE: '${SQLITE_PATH}' }");
  expect(Object.keys((await start({ DATABASE_URL: 'file:${SQLITE_PATH}' })).env)).toEqual(['SQLITE_PATH']);
});

test.each(['schema.sql', '.'])('%s is refused as no database', async (sqlite) => {
  const folder = newFolder();
  writeFileSync(join(folder, 'schema.sql'), 'create table posts (id)');
  await expect(startFileStore({ host }, { confine }, { sqlite }, folder)).rejects.toThrow(
    "is not a database of SQLite's",
  );
});
