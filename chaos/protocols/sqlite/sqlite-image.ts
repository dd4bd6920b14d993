// A database is read from a copy of its bytes. A reader of the file itself would take locks that fail the project's writes.
import { fstatSync, openSync, readFileSync, readSync, rmSync, statSync, writeFileSync } from 'node:fs';
import sqlite from 'node-sqlite3-wasm';

/** The endings of the files that hold a database's state. */
const PARTS = ['', '-wal', '-journal'];
/** The index of the write-ahead log is made anew from that. */
export const SQLITE_ENDINGS = [...PARTS, '-shm'];
const MOST_READS = 20;

/** A database's files at one moment, as a crash would leave them. A part that does not exist is absent. */
export type SqliteImage = (Buffer | undefined)[];

/** By inode. To close a file frees all of this process's locks on it, and the suite's `setup` may have a connection here. */
const keptOpen = new Map<string, number>();

function readWithoutClosing(file: string): Buffer {
  const { dev, ino } = statSync(file, { bigint: true });
  const inode = `${dev} ${ino}`;
  const descriptor = keptOpen.get(inode) ?? openSync(file, 'r');
  keptOpen.set(inode, descriptor);
  const bytes = Buffer.allocUnsafe(fstatSync(descriptor).size);
  return bytes.subarray(0, readSync(descriptor, bytes, { position: 0 }));
}

/** Only the database's own file bears locks. */
function readIfThere(file: string, ending: string): Buffer | undefined {
  try {
    return ending ? readFileSync(file + ending) : readWithoutClosing(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}

const isSame = (one: SqliteImage, other: SqliteImage): boolean =>
  PARTS.every((_, part) =>
    one[part] && other[part] ? one[part].equals(other[part]) : one[part] === other[part],
  );

/** It is read until two readings agree, as it may be written meanwhile. Gives `known` itself if nothing has changed. */
export function readImage(file: string, known?: SqliteImage): SqliteImage {
  let last = known;
  for (let reads = 0; reads < MOST_READS; reads++) {
    const image = PARTS.map((ending) => readIfThere(file, ending));
    if (last && isSame(last, image)) break;
    last = image;
  }
  return last!;
}

/** Nothing may have that file open. */
export function writeImage(file: string, image: SqliteImage): void {
  for (const [part, ending] of SQLITE_ENDINGS.entries()) {
    if (image[part]) writeFileSync(file + ending, image[part]);
    else rmSync(file + ending, { force: true });
  }
}

/** Makes one file of what was committed in an image, and has `read` look at that. */
export type OpenImage = <T>(file: string, image: SqliteImage, read: (db: sqlite.Database) => T) => T;

/** `rollBack` is to undo a transaction that has been written in part, which this build of SQLite cannot. */
export function imageOpener(rollBack: (file: string) => void): OpenImage {
  return (file, image, read) => {
    writeImage(file, image);
    // A journal that starts with zeros has nothing to undo.
    if (image[PARTS.indexOf('-journal')]?.[0]) rollBack(file);
    const db = new sqlite.Database(file);
    try {
      // It reads a write-ahead log only if it has the file to itself.
      db.exec('pragma locking_mode = exclusive; pragma synchronous = off; pragma journal_mode = delete');
      return read(db);
    } finally {
      db.close();
    }
  };
}
