// A copy of the repository as it was at a commit. Nothing is written to the user's own.
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readlink, realpath, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { execa } from 'execa';
import { glob } from 'tinyglobby';
import { UsageError } from '../../core/errors.js';
import type { Host } from '../../core/host.js';

export interface Release {
  /** As the user named it. */
  ref: string;
  commit: string;
}

export interface Checkout {
  /** The root of the user's repository, and that of the copy. */
  real: string;
  shown: string;
}

async function git(cwd: string, args: string[], env = {}): Promise<string> {
  return (await execa('git', args, { cwd, env, maxBuffer: 1e9 })).stdout;
}

const listed = async (...given: Parameters<typeof git>): Promise<string[]> =>
  (await git(...given)).split('\0').filter(Boolean);

export async function findRelease(ref: string, folder: string): Promise<Release> {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`];
  const { stdout, stderr, failed, shortMessage } = await execa('git', args, { cwd: folder, reject: false });
  if (!failed) return { ref, commit: stdout };
  const unknown = `git knows no commit "${ref}". A shallow clone may lack it, so fetch it first.`;
  throw new UsageError(`--deploy-from: ${stderr || (stderr === '' ? unknown : shortMessage)}`);
}

/** Whether any file of the commit has that text. */
export async function mentions({ commit }: Release, folder: string, text: string): Promise<boolean> {
  const args = ['grep', '--quiet', '--fixed-strings', '-e', text, commit, '--', ':/'];
  return (await execa('git', args, { cwd: folder, reject: false })).exitCode !== 1;
}

/** What a build makes is left out, since it is the working tree's code. */
function isInstalled(path: string): boolean {
  return /^(node_modules|\.env(\..*)?)$/.test(basename(path)) || existsSync(join(path, 'pyvenv.cfg'));
}

/** A copy, as the earlier code's build may write there. A link into the repository then leads to the earlier code. */
async function copyInstalled({ real, shown }: Checkout, path: string): Promise<void> {
  if (!existsSync(dirname(join(shown, path)))) return;
  await execa('cp', ['-RP', join(real, path), join(shown, path)]);
  const inside = ['*', '@*/*'].map((pattern) => `${path}/${pattern}`);
  const options = { cwd: real, onlyFiles: false, expandDirectories: false };
  for (const entry of [path, ...(await glob(inside, options))].map((each) => each.replace(/\/$/, ''))) {
    const link = await readlink(join(real, entry)).catch(() => undefined);
    if (link === undefined) continue;
    const target = resolve(real, dirname(entry), link);
    const within = relative(real, target);
    await rm(join(shown, entry));
    await symlink(within.startsWith('..') ? target : join(shown, within), join(shown, entry));
    // All else lies beyond that link, in the user's own files.
    if (entry === path) return;
  }
}

/** With `completed`, it also gets the files that were added since, such as a first suite and its mocks. */
export async function checkOut(
  host: Host,
  { commit }: Release,
  folder: string,
  completed: (checkout: Checkout) => boolean,
): Promise<Checkout> {
  const real = await git(folder, ['rev-parse', '--show-toplevel']);
  const own = await realpath(await mkdtemp(join(tmpdir(), 'saga-chaos-deploy-')));
  host.onClose(() => rm(own, { recursive: true, force: true }));
  const checkout = { real, shown: join(own, basename(real)) };
  const index = { GIT_INDEX_FILE: join(own, 'index') };
  await mkdir(checkout.shown);
  await git(real, ['read-tree', commit], index);
  await git(real, ['checkout-index', '--all', `--prefix=${checkout.shown}/`], index);

  const others = ['ls-files', '-z', '--others'];
  const installed = (await listed(real, [...others, '--directory'], index))
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => isInstalled(join(real, path)));
  for (const path of installed) await copyInstalled(checkout, path);
  if (!completed(checkout)) return checkout;
  const excluded = installed.map((path) => `--exclude=/${path}`);
  for (const path of await listed(real, [...others, '--exclude-standard', ...excluded], index))
    await cp(join(real, path), join(checkout.shown, path), { recursive: true, verbatimSymlinks: true });
  return checkout;
}
