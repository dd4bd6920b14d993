// The GitHub Actions job for the project in the current folder.
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { LOCKS, resolveCommand } from 'package-manager-detector';
import { create } from 'tar';
import { stringify } from 'yaml';
import { shellWord } from '../core/printable.js';
import { pathInRepository } from '../store/repository.js';
import { VERSION } from '../store/versions.js';
import type { JobStep, Language } from './languages/language.js';
import { manifestIn, packageManager, projectHasHarness } from './package.js';

const OUTPUT = 'saga-chaos-run';
const PACKAGE = fileURLToPath(new URL('../../../', import.meta.url));

/** The way from the current folder to the root of its repository, and back. */
function place(): { root: string; folder: string } {
  const folder = pathInRepository();
  return { folder, root: posix.relative(`/${folder}`, '/') };
}

/** The nearest lock file in the repository, from the current folder. */
function lockFile(): string | undefined {
  const depth = place().folder.split('/').filter(Boolean).length;
  return Array.from({ length: depth + 1 }, (_, up) => '../'.repeat(up))
    .flatMap((folder) => Object.keys(LOCKS).map((name) => folder + name))
    .find((file) => existsSync(file));
}

async function installPackages(): Promise<JobStep[]> {
  const { name, agent, version } = await packageManager();
  const lock = lockFile();
  const { command, args } = resolveCommand(agent, lock ? 'frozen' : 'install', [])!;
  const inWorkspace = lock?.startsWith('../') && {
    'working-directory': posix.join(place().folder, dirname(lock)),
  };
  const install = { run: [command, ...args].join(' '), ...inWorkspace };
  if (name === 'npm') return [install];
  // Yarn's later versions are not on the registry under its name.
  if (agent === 'yarn@berry') return [{ run: 'npm install --global corepack && corepack enable' }, install];
  const ownVersion = version ?? (await execa(name, ['--version'], { reject: false })).stdout;
  return [{ run: `npm install --global ${shellWord(`${name}@${ownVersion || 'latest'}`)}` }, install];
}

/** A project that does not depend on the package has no other record of where it came from. */
async function installOwnCopy(say: (line: string) => void): Promise<JobStep> {
  const file = join(place().root, `.github/saga-chaos-${VERSION}.tgz`);
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    await create({ file, cwd: PACKAGE, prefix: 'package', gzip: true, portable: true }, [
      'package.json',
      'LICENSE',
      'dist',
    ]);
    say(`Wrote ${file}, from which the job installs saga-chaos. Commit it too.`);
  }
  return { run: `npm install --global ./${file}` };
}

/** A runner has only the repository, so it cannot follow a dependency on a file elsewhere. */
function warnOfOutsideSource(say: (line: string) => void): void {
  const { dependencies, devDependencies } = manifestIn('.');
  const [, path] =
    /^(?:file:|link:|(?=[./]))(.*)/.exec({ ...dependencies, ...devDependencies }['saga-chaos'] ?? '') ?? [];
  if (path && relative(resolve(place().root), resolve(path)).startsWith('..'))
    say(`The job will not find ${path}. Move it into the repository, and install it from there.`);
}

/** The job's text, by its path from the current folder. `language`: that of the worker, unless it is Node's. */
export async function githubJob(
  language: Language | undefined,
  say: (line: string) => void,
): Promise<Record<string, string>> {
  const { root, folder } = place();
  const name = ['saga-chaos', ...(folder.match(/[\w.]+/g) ?? [])].join('-');
  const hasHarness = projectHasHarness();
  warnOfOutsideSource(say);
  const steps: JobStep[] = [
    // A pull request is checked out as a merge into its base, which is then HEAD^1.
    { uses: 'actions/checkout@v7', with: { 'fetch-depth': 2 } },
    { uses: 'actions/setup-node@v7', with: { 'node-version': parseInt(process.versions.node) } },
    {
      uses: 'actions/cache@v6',
      with: { path: '~/.cache/saga-chaos', key: `${name}-${VERSION}-\${{ runner.os }}` },
    },
    ...(language?.jobSteps(folder) ?? []),
    ...(hasHarness || existsSync('package.json') ? await installPackages() : []),
    ...(hasHarness ? [] : [await installOwnCopy(say)]),
    {
      name: 'Let the harness confine the worker',
      run: 'sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
    },
    {
      run: `npx --no saga-chaos run --deploy-from HEAD^1 --max-time 1200 --reporter github --output ${OUTPUT}`,
    },
    {
      uses: 'actions/upload-artifact@v7',
      if: 'failure()',
      with: { name: OUTPUT, path: posix.join(folder, OUTPUT) },
    },
  ];
  const defaults = folder ? { run: { 'working-directory': folder } } : undefined;
  const search = { 'runs-on': 'ubuntu-latest', 'timeout-minutes': 30, defaults, steps };
  const workflow = { name, on: 'pull_request', permissions: { contents: 'read' }, jobs: { search } };
  return { [join(root, `.github/workflows/${name}.yml`)]: stringify(workflow, { lineWidth: 0 }) };
}
