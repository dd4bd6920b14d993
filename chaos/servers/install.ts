import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import which from 'which';
import { explain } from '../core/errors.js';

export interface Source {
  name: string;
  /** Leaves the program at `<prefix>/bin/<binary>`. */
  install(prefix: string): Promise<unknown>;
}

export interface Program {
  name: string;
  version: string;
  binary: string;
  /** Folders to look in after PATH. */
  folders?: string[];
  sources: Source[];
  /** What a person would type to install it. */
  command: string;
}

const PROGRESS_MS = 10_000;

export const cacheFolder = (): string => envPaths('saga-chaos', { suffix: '' }).cache;

export function packageCommand({ brew, apt, dnf }: Record<'brew' | 'apt' | 'dnf', string>): string {
  if (process.platform === 'darwin') return `brew install ${brew}`;
  return existsSync('/etc/debian_version') ? `sudo apt-get install ${apt}` : `sudo dnf install ${dnf}`;
}

export function condaForge(spec: string): Source {
  return {
    name: 'conda-forge',
    async install(prefix) {
      const conda = ['micromamba', 'mamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
      if (!conda) throw new Error('none of micromamba, mamba and conda is on PATH');
      await execa(conda, ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
    },
  };
}

async function install(program: Program, prefix: string, say: (message: string) => void): Promise<void> {
  const failures: string[] = [];
  for (const source of program.sources) {
    const title = `Installing ${program.name} ${program.version} from ${source.name}`;
    say(`${title} into ${prefix}`);
    let waited = 0;
    const progress = setInterval(() => say(`${title}: ${(waited += PROGRESS_MS) / 1000} s`), PROGRESS_MS);
    try {
      await rm(prefix, { recursive: true, force: true });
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
      `Install it with:\n  ${program.command}`,
  );
}

/** The path of a program: the one already installed, or else a pinned one in the user's cache folder. */
export async function findProgram(program: Program, say: (message: string) => void): Promise<string> {
  const path = [process.env.PATH, ...(program.folders ?? [])].join(':');
  const installed = await which(program.binary, { nothrow: true, path });
  if (installed) return installed;

  const prefix = join(cacheFolder(), `${program.name.toLowerCase()}-${program.version}`);
  // A conda prefix cannot be moved once made, so a mark tells a whole install from an interrupted one.
  const mark = join(prefix, '.complete');
  if (!existsSync(mark)) {
    await mkdir(cacheFolder(), { recursive: true });
    const unlock = await lock(prefix, {
      realpath: false,
      stale: 30_000,
      retries: { retries: 1800, factor: 1, minTimeout: 500 },
    });
    try {
      if (!existsSync(mark)) await install(program, prefix, say);
      await writeFile(mark, '');
    } finally {
      await unlock();
    }
  }
  return join(prefix, 'bin', program.binary);
}
