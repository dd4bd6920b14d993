// The stores that are files. The user's own are only read, and their code sees copies at the same paths.
import { cpSync, existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { UsageError } from '../../core/errors.js';
import { groupBy } from '../../core/group-by.js';
import { MOUNTS_VARIABLE, type Mounts, type ReplacedFolder } from '../../sandbox/mounts.js';
import type { RunServers } from '../../servers/servers.js';
import type { Suite } from '../../suite/suite.js';
import type { FileFormat, Image } from './file-format.js';
import { jsonFormat } from './json-format.js';
import { sqliteFormat } from './sqlite-format.js';
import type { Store, StoreContext } from './store.js';

interface Named {
  key: 'sqlite' | 'json';
  /** Its place among the files under that key. */
  index: number;
  path: string;
}

interface StoreFile extends Named {
  format: FileFormat;
  /** What it is to start as. */
  image: Image;
}

const variableOf = ({ key, index }: Named): string =>
  `${key.toUpperCase()}_PATH${index > 0 ? `_${index + 1}` : ''}`;

/** What a `prepare` command has made beside a database, such as a build, was meant for the user's folder. */
function handBack({ real, shown, hidden }: ReplacedFolder): void {
  const there = new Set([...hidden, ...readdirSync(real)]);
  for (const name of readdirSync(shown).filter((each) => !there.has(each)))
    cpSync(join(shown, name), join(real, name), { recursive: true, verbatimSymlinks: true });
}

/** `bubblewrap` is absent with `--unconfined`. */
async function startOn(
  { host, watch }: StoreContext,
  given: StoreFile[],
  bubblewrap?: string,
): Promise<Store> {
  const home = await mkdtemp(join(tmpdir(), 'saga-chaos-files-'));
  host.onClose(() => rm(home, { recursive: true, force: true }));
  const folders = [...groupBy(given, ({ path }) => dirname(path))].map(([real, own], index) => ({
    ...{ real, shown: join(home, `folder-${index}`) },
    hidden: own.flatMap(({ path, format }) => format.endings.map((ending) => basename(path) + ending)),
  }));
  for (const { shown } of folders) mkdirSync(shown);
  const files = given.map((each) => ({
    ...each,
    copy: join(folders.find(({ real }) => real === dirname(each.path))!.shown, basename(each.path)),
    scratch: join(home, variableOf(each)),
  }));
  for (const { format, copy, image, scratch, index } of files) {
    format.write(copy, image);
    watch?.files.feeds.push(format.feed(copy, `${scratch}-read`, index));
  }

  const database = files.find(({ format }) => format.migrate !== undefined);
  const store: Store = {
    env: {
      ...Object.fromEntries(files.map((file) => [variableOf(file), file.copy])),
      ...(bubblewrap && { [MOUNTS_VARIABLE]: JSON.stringify({ bubblewrap, folders } satisfies Mounts) }),
    },
    migrate: database && ((sql) => database.format.migrate!(database.copy, sql)),
    prepared(mayBeCopied) {
      folders.forEach(handBack);
      const prepared = mayBeCopied && files.map((each) => ({ ...each, image: each.format.read(each.copy) }));
      if (prepared) store.copy = (own) => startOn(own, prepared, bubblewrap);
    },
    save() {
      const saved = files.map(({ format, copy, scratch }) => format.save(copy, `${scratch}-saved`));
      return async (stopWorkers) => void (await Promise.all(saved.map((putBack) => putBack(stopWorkers))));
    },
  };
  return store;
}

/** `folder` is the suite's. */
export async function startFileStore(
  context: StoreContext,
  servers: Pick<RunServers, 'confine'>,
  definition: Partial<Suite>,
  folder: string,
): Promise<Store> {
  const named = (['sqlite', 'json'] as const).flatMap((key) =>
    [definition[key] ?? []].flat().map((path, index) => ({ key, index, path: resolve(folder, path) })),
  );
  const confinement = await servers.confine(context.host, 'your code').catch((cause: unknown) => {
    throw new UsageError(`${named[0]!.key}: your code could not be kept from ${named[0]!.path}`, { cause });
  });
  const settings = JSON.stringify([definition.env, definition.workerCommand?.env]);
  const exposed = named.find((each) => !confinement && !settings.includes(`\${${variableOf(each)}}`));
  if (exposed)
    throw new UsageError(
      `${exposed.key}: with --unconfined, nothing keeps your code from ${exposed.path} itself. Lead it to the copy, ` +
        `with the variable that it reads:  env: { DB_FILE: '\${${variableOf(exposed)}}' }`,
    );

  const files: StoreFile[] = [];
  let sqlite: FileFormat | undefined;
  for (const { key, index, path: given } of named) {
    mkdirSync(dirname(given), { recursive: true });
    const path = existsSync(given)
      ? realpathSync(given)
      : join(realpathSync(dirname(given)), basename(given));
    if (files.some((each) => each.path === path))
      throw new UsageError(`${key}: two of its paths lead to the same file`);
    const format = key === 'json' ? jsonFormat : (sqlite ??= await sqliteFormat(context.host));
    files.push({ key, index, path, format, image: format.original(path) });
  }
  return startOn(context, files, confinement?.bubblewrap);
}
