// Postgres refuses to run as root, and the user who runs it instead cannot enter root's private folders.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';

export const NOBODY = { uid: 65534, gid: 65534 };

/** What `mkdtemp` adds to a name. */
const RANDOM_LETTERS = 6;

function openToAll(path: string): boolean {
  return (statSync(path).mode & 0o001) !== 0 && (path === '/' || openToAll(dirname(path)));
}

/**
 * The paths by which a program may know its installation, longest first, if any of them is closed to other users.
 * There are two if it lies behind a symbolic link.
 */
export function privatePrefixes(program: string): string[] {
  const real = dirname(realpathSync(program));
  const given = resolve(dirname(program));
  const bins = given !== real && realpathSync(given) === real ? [given, real] : [real];
  return bins.every(openToAll) ? [] : bins.map(dirname).sort((a, b) => b.length - a.length);
}

/** A new temporary folder that any user can get to. If it can be, its path is no longer than any of `prefixes`. */
export async function reachableFolder(name: string, prefixes: string[]): Promise<string> {
  const room = Math.min(...prefixes.map(({ length }) => length)) - RANDOM_LETTERS;
  const usual = await realpath(tmpdir());
  const parent = openToAll(usual) && usual.length < room ? usual : '/tmp';
  return mkdtemp(`${parent}/${name.slice(0, Math.max(0, room - parent.length - 1))}`);
}

/**
 * Copies some programs of the folder `bin` to `<folder>/bin`, with the libraries and data beside it.
 *
 * Conda writes the prefix into each file as it installs it, so a plain copy would still read its catalogue, time zones
 * and extensions from the original. Each mention is therefore replaced. Slashes pad the new path to the length of the
 * old, so that nothing in a binary moves.
 */
export async function relocate(
  bin: string,
  programs: string[],
  prefixes: string[],
  folder: string,
): Promise<void> {
  const parts = ['lib', 'lib64', 'share'].map((part) => join(bin, '..', part)).filter(existsSync);
  await mkdir(join(folder, 'bin'));
  await execa('cp', [...programs.map((name) => join(bin, name)), join(folder, 'bin')]);
  if (parts.length > 0) await execa('cp', ['-RP', ...parts, folder]);
  // The folder itself stays private.
  await execa('chmod', ['-R', 'a+rX', ...(await readdir(folder))], { cwd: folder });

  const bytes = (path: string): string => Buffer.from(path).toString('latin1');
  for (const prefix of prefixes.filter((each) => bytes(each).length >= bytes(folder).length)) {
    // It exits with 1 if no file matches.
    const found = await execa('grep', ['-rlF', prefix, folder], { lines: true, reject: false });
    const padded = bytes(folder).padEnd(bytes(prefix).length, '/');
    for (const file of found.stdout)
      await writeFile(file, (await readFile(file, 'latin1')).split(bytes(prefix)).join(padded), 'latin1');
  }
}
