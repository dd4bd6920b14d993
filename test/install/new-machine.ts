import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { NOBODY } from '../../dist/chaos/servers/unprivileged.js';

export const USERS = ['root', 'another user'];

const SCRIPT = 'test/install/first-start.js';
const HIDDEN =
  /^(postgres|initdb|mysqld|sqlite3|redis-server|temporal|toxiproxy-server|rabbitmq-server|(micro)?mamba|conda)$/;

/** One folder with all that is on PATH, but for the servers and conda. */
function pathWithoutServers(folder) {
  mkdirSync(folder);
  chmodSync(folder, 0o755);
  const programs = process.env.PATH.split(':')
    .filter(existsSync)
    .flatMap((each) => readdirSync(each).map((name) => [name, resolve(each, name)]));
  // A version manager's links lead into the home, so of two programs with one name the system's is taken.
  for (const [name, file] of new Map(programs)) if (!HIDDEN.test(name)) symlinkSync(file, join(folder, name));
  return folder;
}

/** Node and the checkout, or copies of them if they lie where `user` cannot read. */
async function checkoutFor(user, folder) {
  const check = execa(process.execPath, ['--check', resolve(SCRIPT)], { ...user, cwd: '/', reject: false });
  if (!(await check).failed) return [process.execPath, resolve(SCRIPT)];
  const parts = ['package.json', 'dist', 'node_modules', SCRIPT];
  await execa('cp', ['-R', '--parents', ...parts, folder]);
  await execa('cp', [process.execPath, join(folder, 'node')]);
  await execa('chmod', ['-R', 'a+rX', folder]);
  return [join(folder, 'node'), join(folder, SCRIPT)];
}

/**
 * Has the harness install and start a server with an empty cache, and with the system's copy out of sight.
 * Root becomes `nobody` to be another user, and any other user becomes root with `sudo`.
 */
export async function firstStart(server, who) {
  const folder = mkdtempSync('/tmp/saga-chaos-test-');
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const isRoot = process.getuid() === 0;
  const user = isRoot && who !== 'root' ? NOBODY : {};
  const sudo = !isRoot && who === 'root' ? ['sudo', '--non-interactive', '--preserve-env'] : [];

  const homes = join(folder, 'homes');
  const program = await checkoutFor(user, folder);
  mkdirSync(homes);
  chmodSync(homes, 0o1777);
  chmodSync(folder, 0o755);
  const path = pathWithoutServers(join(folder, 'path'));
  const [command, ...args] = [...sudo, ...program, server, join(homes, 'user'), path];
  const { stdout, stderr } = await execa(command, args, { ...user, cwd: folder });
  return { said: stderr, answers: JSON.parse(stdout) };
}
