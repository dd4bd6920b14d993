// A stale bundle would be a false pass, so one is used only if every path that webpack looked at is as it was.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Compilation } from 'webpack';
import { cacheFolder } from '../../servers/install.js';
import { replaceFile } from '../../store/json-file.js';

interface Entry {
  paths: string[];
  fingerprint: string;
  code: string;
}

export interface Built {
  code: string;
  compilation: Compilation;
}

const MOST_BUNDLES = 20;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** By content, since a checkout or a restored cache gives files any times. */
function fingerprintOf(paths: string[]): string {
  const hash = createHash('sha256');
  for (const path of paths.filter((each) => existsSync(each))) {
    hash.update(`\0${path}\0${realpathSync.native(path)}\0`);
    if (isFile(path)) hash.update(readFileSync(path));
  }
  return hash.digest('hex');
}

function read(file: string): string | undefined {
  const { paths, fingerprint, code } = JSON.parse(readFileSync(file, 'utf8')) as Entry;
  return fingerprintOf(paths) === fingerprint ? code : undefined;
}

function write(file: string, { code, compilation }: Built, startedAt: number): void {
  // An import by pattern depends on a whole folder.
  if (compilation.contextDependencies.size > 0) return;
  const seen = [...compilation.fileDependencies, ...compilation.missingDependencies];
  // The compiler reads its settings without telling webpack.
  const paths = [...new Set(seen.flatMap((path) => [path, join(dirname(path), '.swcrc')]))];
  const entry: Entry = { paths, fingerprint: fingerprintOf(paths), code };
  // Webpack may have read such a file before it changed.
  if (paths.some((path) => isFile(path) && statSync(path).ctimeMs >= startedAt)) return;

  const folder = dirname(file);
  mkdirSync(folder, { recursive: true });
  replaceFile(file, JSON.stringify(entry));
  const files = readdirSync(folder).map((name) => join(folder, name));
  for (const old of files.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(MOST_BUNDLES))
    rmSync(old);
}

/** A cache that cannot be read or written only costs time. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** `settings` is all that `build` depends on, other than files. */
export async function cachedBundle(settings: object, build: () => Promise<Built>): Promise<string> {
  const name = createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 32);
  const file = join(cacheFolder(), 'bundles', `${name}.json`);
  const cached = attempt(() => read(file));
  if (cached) return cached;

  // Files are stamped by a coarser clock, which lags.
  const startedAt = Date.now() - 20;
  const built = await build();
  attempt(() => write(file, built, startedAt));
  return built.code;
}
