import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { lock } from 'proper-lockfile';
import which from 'which';
import { explain } from '../core/errors.js';

export interface Source {
  name: string;
  /** A program that has to be on PATH for this source to be tried. */
  needs?: string;
  /** Leaves the program at `<prefix>/bin/<binary>`. */
  install(prefix: string): Promise<unknown>;
}

export interface Program {
  name: string;
  version: string;
  binary: string;
  /** Folders to look in after PATH. */
  folders?: string[];
  /** Whether one that is found there will do. */
  fits?(path: string): Promise<unknown>;
  sources: Source[];
  /** What a person would type to install it. */
  command: string;
}

const PROGRESS_MS = 10_000;

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

export const cacheFolder = (): string => envPaths('saga-chaos', { suffix: '' }).cache;

export function packageCommand({ brew, apt, dnf }: Record<'brew' | 'apt' | 'dnf', string>): string {
  if (process.platform === 'darwin') return `brew install ${brew}`;
  return existsSync('/etc/debian_version') ? `sudo apt-get install ${apt}` : `sudo dnf install ${dnf}`;
}

async function install(program: Program, prefix: string, say: (message: string) => void): Promise<void> {
  const failures: string[] = [];
  for (const source of program.sources) {
    if (source.needs && !which.sync(source.needs, { nothrow: true })) continue;
    const title = `Installing ${program.name} ${program.version} from ${source.name}`;
    say(`${title} into ${prefix}`);
    let waited = 0;
    const progress = setInterval(() => say(`${title}: ${(waited += PROGRESS_MS) / 1000} s`), PROGRESS_MS);
    try {
      await remove(prefix);
      await source.install(prefix);
      if (existsSync(join(prefix, 'bin', program.binary))) return;
      failures.push(`${source.name}: it did not provide ${program.binary}`);
    } catch (error) {
      failures.push(`${source.name}: ${explain(error).trim().split('\n').at(-1)}`);
    } finally {
      clearInterval(progress);
    }
  }
  throw new Error(
    `${program.name} is not installed, and could not be installed.\n${failures.map((line) => `  ${line}\n`).join('')}` +
      `Check the network (a proxy goes in HTTPS_PROXY) and try again, or install it with:\n  ${program.command}`,
  );
}

/** Has `fill` make a folder in the cache, unless that was done before. Runs that ask at once take turns. */
export async function installOnce(name: string, fill: (prefix: string) => Promise<void>): Promise<string> {
  const prefix = join(cacheFolder(), name);
  // A conda prefix cannot be moved once made, so a mark tells a whole install from an interrupted one.
  const mark = join(prefix, '.complete');
  if (existsSync(mark)) return prefix;

  await mkdir(cacheFolder(), { recursive: true }).catch((cause: unknown) => {
    throw new Error(`${name} needs a cache folder. Set XDG_CACHE_HOME to one that can be written`, { cause });
  });
  const unlock = await lock(prefix, {
    realpath: false,
    stale: 30_000,
    retries: { retries: 1800, factor: 1, minTimeout: 500 },
  });
  try {
    if (existsSync(mark)) return prefix;
    await remove(prefix);
    await fill(prefix);
    await writeFile(mark, '');
    return prefix;
  } catch (error) {
    await remove(prefix);
    throw error;
  } finally {
    await unlock();
  }
}

/** The path of a program: the one already installed, or else a pinned one in the user's cache folder. */
export async function findProgram(program: Program, say: (message: string) => void): Promise<string> {
  const path = [process.env.PATH, ...(program.folders ?? [])].join(':');
  const installed = await which(program.binary, { nothrow: true, path });
  if (installed && (!program.fits || (await program.fits(installed)))) return installed;

  const name = `${program.name.toLowerCase()}-${program.version}`;
  const prefix = await installOnce(name, (folder) => install(program, folder, say));
  return join(prefix, 'bin', program.binary);
}
