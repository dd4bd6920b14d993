import { statSync } from 'node:fs';
import { parse } from 'node:path';
import { UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';
import { STRAGGLER_MS, type PutBack } from '../../core/put-back.js';
import { SqliteFeed } from '../../protocols/sqlite/sqlite-feed.js';
import {
  imageOpener,
  readImage,
  SQLITE_ENDINGS,
  writeImage,
  type OpenImage,
  type SqliteImage,
} from '../../protocols/sqlite/sqlite-image.js';
import { findSqlite, type SqliteProgram } from '../../servers/sqlite.js';
import type { FileFormat } from './file-format.js';

const MAGIC = 'SQLite format 3\0';

/** `scratch` is the path of a file of its own. */
function save(file: string, scratch: string, run: SqliteProgram['run'], openImage: OpenImage): PutBack {
  const schemaOf = (path: string, image: SqliteImage): string =>
    openImage(path, image, (db) => JSON.stringify(db.all('select sql from sqlite_schema')));
  const saved = readImage(file);
  const schema = schemaOf(scratch, saved);
  const restore = (): Promise<void> =>
    run(file, `.timeout ${STRAGGLER_MS}\n.restore ${JSON.stringify(scratch)}`);
  let clean = saved;
  return async (stopWorkers) => {
    const now = readImage(file, clean);
    if (now === clean) return;
    if (schemaOf(`${scratch}.now`, now) !== schema) await stopWorkers();
    // It is locked if an earlier trial has left a transaction open.
    if (saved[0]) await restore().catch(() => stopWorkers().then(restore));
    else writeImage(file, saved);
    clean = readImage(file);
  };
}

/** The user's own file is only ever read. */
function imageOf(path: string): SqliteImage {
  const image = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : readImage(path);
  if (image && MAGIC.startsWith(image[0]?.toString('latin1', 0, MAGIC.length) ?? '')) return image;
  throw new UsageError(`sqlite: ${path} is not a database of SQLite's, or is encrypted`);
}

export async function sqliteFormat(host: Host): Promise<FileFormat> {
  const { run, rollBack } = await findSqlite(host);
  const openImage = imageOpener(rollBack);
  return {
    ...{ endings: SQLITE_ENDINGS, original: imageOf, read: readImage, write: writeImage, migrate: run },
    feed: (file, scratch, index) =>
      new SqliteFeed(file, scratch, openImage, index > 0 ? `${parse(file).name}.` : ''),
    save: (file, scratch) => save(file, scratch, run, openImage),
  };
}
