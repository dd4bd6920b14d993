import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { UsageError } from '../../core/errors.js';
import { groupBy } from '../../core/group-by.js';
import { STRAGGLER_MS, type PutBack } from '../../core/put-back.js';
import { unique } from '../../core/unique.js';
import { SqliteFeed } from '../../protocols/sqlite/sqlite-feed.js';
import {
  imageOpener,
  readImage,
  SQLITE_ENDINGS,
  writeImage,
  type OpenImage,
  type SqliteImage,
} from '../../protocols/sqlite/sqlite-image.js';
import { MOUNTS_VARIABLE, type Mounts, type ReplacedFolder } from '../../sandbox/mounts.js';
import type { RunServers } from '../../servers/servers.js';
import { findSqlite, type SqliteProgram } from '../../servers/sqlite.js';
import type { Suite } from '../../suite/suite.js';
import type { Store, StoreContext } from './store.js';

interface Tools {
  run: SqliteProgram['run'];
  openImage: OpenImage;
  /** Absent with `--unconfined`. */
  bubblewrap?: string;
}

const MAGIC = 'SQLite format 3\0';

const variableFor = (index: number): string => (index === 0 ? 'SQLITE_PATH' : `SQLITE_PATH_${index + 1}`);

/** `scratch` is the path of a file of its own. */
function save(file: string, scratch: string, { run, openImage }: Tools): PutBack {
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

/** What a `prepare` command has made beside a database, such as a build, was meant for the user's folder. */
function handBack({ real, shown, hidden }: ReplacedFolder): void {
  const there = new Set([...hidden, ...readdirSync(real)]);
  for (const name of readdirSync(shown).filter((each) => !there.has(each)))
    cpSync(join(shown, name), join(real, name), { recursive: true, verbatimSymlinks: true });
}

/** `images` has what each of the user's files is to start as, by its path. */
async function startOn(
  { host, watch }: StoreContext,
  tools: Tools,
  images: Map<string, SqliteImage>,
): Promise<Store> {
  const home = await mkdtemp(join(tmpdir(), 'saga-chaos-sqlite-'));
  host.onClose(() => rm(home, { recursive: true, force: true }));
  const paths = [...images.keys()];
  const folders = [...groupBy(paths, dirname)].map(([real, own], index) => ({
    ...{ real, shown: join(home, `folder-${index}`) },
    hidden: own.flatMap((path) => SQLITE_ENDINGS.map((ending) => basename(path) + ending)),
  }));
  for (const { shown } of folders) mkdirSync(shown);
  const files = paths.map((path) =>
    join(folders.find(({ real }) => real === dirname(path))!.shown, basename(path)),
  );
  for (const [index, file] of files.entries()) {
    writeImage(file, images.get(paths[index]!)!);
    watch?.files.feeds.push(
      new SqliteFeed(
        file,
        join(home, `read-${index}`),
        tools.openImage,
        index > 0 ? `${parse(file).name}.` : '',
      ),
    );
  }

  const { bubblewrap, run } = tools;
  const store: Store = {
    env: {
      ...Object.fromEntries(files.map((file, index) => [variableFor(index), file])),
      ...(bubblewrap && { [MOUNTS_VARIABLE]: JSON.stringify({ bubblewrap, folders } satisfies Mounts) }),
    },
    migrate: (sql) => run(files[0]!, sql),
    prepared(mayBeCopied) {
      folders.forEach(handBack);
      const prepared = mayBeCopied && new Map(paths.map((path, index) => [path, readImage(files[index]!)]));
      if (prepared) store.copy = (own) => startOn(own, tools, prepared);
    },
    save() {
      const saved = files.map((file, index) => save(file, join(home, `saved-${index}`), tools));
      return async (stopWorkers) => void (await Promise.all(saved.map((putBack) => putBack(stopWorkers))));
    },
  };
  return store;
}

/** The user's own file is only ever read. */
function imageOf(path: string): SqliteImage {
  const image = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : readImage(path);
  if (image && MAGIC.startsWith(image[0]?.toString('latin1', 0, MAGIC.length) ?? '')) return image;
  throw new UsageError(`sqlite: ${path} is not a database of SQLite's, or is encrypted`);
}

/** `folder` is the suite's. */
export async function startSqliteStore(
  context: StoreContext,
  servers: Pick<RunServers, 'confine'>,
  { sqlite = [], env, workerCommand }: Partial<Suite>,
  folder: string,
): Promise<Store> {
  const given = [sqlite].flat().map((path) => resolve(folder, path));
  const confinement = await servers.confine(context.host, 'your code').catch((cause: unknown) => {
    throw new UsageError(`sqlite: your code could not be kept from ${given[0]}`, { cause });
  });
  const settings = JSON.stringify([env, workerCommand?.env]);
  const exposed = given.findIndex(
    (_, index) => !confinement && !settings.includes(`\${${variableFor(index)}}`),
  );
  if (exposed >= 0)
    throw new UsageError(
      `sqlite: with --unconfined, nothing keeps your code from ${given[exposed]} itself. Lead it to the copy, ` +
        `with the variable that it reads:  env: { DB_FILE: '\${${variableFor(exposed)}}' }`,
    );

  for (const path of given) mkdirSync(dirname(path), { recursive: true });
  const paths = given.map((path) =>
    existsSync(path) ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path)),
  );
  if (unique(paths).length < paths.length)
    throw new UsageError('sqlite: two of its paths lead to the same file');
  const images = new Map(paths.map((path) => [path, imageOf(path)]));
  const { run, rollBack } = await findSqlite(context.host);
  return startOn(
    context,
    { run, openImage: imageOpener(rollBack), bubblewrap: confinement?.bubblewrap },
    images,
  );
}
