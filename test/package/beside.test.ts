// Installs the package into a project that has dependencies of its own, with each package manager.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { beforeAll, expect, test } from 'vitest';
import { tutorialProject } from '../support/project.ts';
import { scratchFolder } from '../support/servers.ts';

const parent = scratchFolder();
const SDK = '1.15.0';
let tarball;

beforeAll(async () => {
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', parent]);
  tarball = join(parent, stdout.trim().split('\n').at(-1));
  await execa('npm', ['install', '--prefix', join(parent, 'tools'), 'pnpm@10', 'yarn@1']);
});

const env = { PATH: [join(parent, 'tools/node_modules/.bin'), process.env.PATH].join(delimiter) };

function write(folder, files) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

const versionAt = (file) => JSON.parse(readFileSync(file, 'utf8')).version;

/** The versions of the SDK's packages, and of those that it shares messages with, wherever they are installed. */
function sdkVersions(root) {
  const manifests = globSync('**/node_modules/{@temporalio/*,@grpc/*,protobufjs}/package.json', {
    ...{ cwd: root, dot: true, absolute: true, followSymbolicLinks: false },
  });
  return [
    ...new Set(manifests.map((file) => `${file.split('node_modules/').at(-1)} ${versionAt(file)}`)),
  ].sort();
}

const ADD = {
  npm: ['install', '--save-dev', '--install-strategy=nested'],
  pnpm: ['add', '--save-dev'],
  // The MCP server of the demos has a dependency whose newest version asks for Node 22.
  yarn: ['add', '--dev', '--ignore-engines'],
};

test.each(Object.keys(ADD))(
  '%s leaves a workspace on an older SDK as it was, and the search runs',
  async (manager) => {
    const root = mkdtempSync(join(parent, 'workspace-'));
    const cwd = join(root, 'apps/trips');
    const sh = (folder, ...args) => execa(manager, args, { cwd: folder, env });
    const sdk = { '@temporalio/worker': SDK, '@temporalio/workflow': SDK };
    const manifest = (pg) => ({ name: 'trips', version: '1.0.0', dependencies: { ...sdk, pg } });
    cpSync(tutorialProject(parent, { fixed: false }), cwd, {
      recursive: true,
      filter: (path) => !/node_modules|\.suite\./.test(path),
    });
    write(root, {
      'package.json': { private: true, workspaces: ['apps/*'] },
      'pnpm-workspace.yaml': 'packages: [apps/*]\nstrictPeerDependencies: true\nautoInstallPeers: false\n',
      'apps/trips/package.json': manifest('8.11.3'),
    });
    await sh(root, 'install');
    // A range that would admit the harness's newer version. Yarn locks by range, and so keeps the exact one.
    if (manager !== 'yarn') write(cwd, { 'package.json': manifest('^8.11.3') });
    await sh(root, 'install', ...(manager === 'pnpm' ? ['--no-frozen-lockfile'] : []));
    const before = sdkVersions(root);
    expect(before).toContain(`@temporalio/worker/package.json ${SDK}`);

    await sh(cwd, ...ADD[manager], tarball);
    expect(sdkVersions(root)).toEqual(before);
    const pg = await execa(process.execPath, ['-p', "require('pg/package.json').version"], { cwd });
    expect(pg.stdout).toBe('8.11.3');

    const chaos = (...args) =>
      execa('npx', ['--no', 'saga-chaos', ...args], { cwd, env, all: true, reject: false });
    const { exitCode, all } = await chaos('init');
    expect(exitCode, all).toBe(0);
    await chaos('run', '--depth', '1', '--grep', 'bookHotel:fail.after', '--repeat', '1', '--output', 'run');
    expect(JSON.parse(readFileSync(join(cwd, 'run/report.json'), 'utf8'))).toMatchObject({
      versions: { temporalSdk: SDK },
      findings: [{ id: 'trip/atomic/unfinished-step' }],
    });
  },
);

test('a team with no package.json installs the command once, and gets a suite that imports nothing of it', async () => {
  const [prefix, cwd] = ['global-', 'team-'].map((name) => realpathSync(mkdtempSync(join(parent, name))));
  const sh = (command, ...args) => execa(command, args, { cwd, env: { npm_config_prefix: prefix } });
  await sh('npm', 'install', '--global', tarball);
  await sh('npx', '--no', 'saga-chaos', 'init', '--github');
  expect(readFileSync(join(cwd, 'placeOrder.suite.ts'), 'utf8')).not.toContain("'saga-chaos/");

  // The job's own commands, on a machine that has only the repository.
  const job = readFileSync(join(cwd, '.github/workflows/saga-chaos.yml'), 'utf8');
  await sh('npm', 'uninstall', '--global', 'saga-chaos');
  await sh('sh', '-c', /run: (npm install --global .*)/.exec(job)[1]);
  expect((await sh('npx', '--no', 'saga-chaos', 'run', '--grep', 'charge:fail')).stdout).toContain('PASSED');
});
