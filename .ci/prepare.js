// Installs the npm packages and compiles, each only when its inputs changed, so that `npm start` and
// `npm test` work in a fresh clone. It runs before anything is installed and so uses Node alone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

function whenChanged(stamp, inputs, work) {
  const hash = createHash('sha256');
  for (const file of inputs) hash.update(file).update(readFileSync(file));
  const digest = hash.digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  work();
  writeFileSync(stamp, digest);
}

function run(title, command, ...args) {
  console.error(title);
  // Their output goes to stderr, which leaves stdout to the command that follows.
  if (spawnSync(command, args, { stdio: ['ignore', 2, 2] }).status !== 0) process.exit(3);
}

// As npm's own `prepare` script, it runs inside an install.
if (!process.argv.includes('--compile-only'))
  whenChanged('node_modules/.installed', ['package-lock.json'], () =>
    run('Installing npm packages', 'npm', 'ci', '--include=dev', '--ignore-scripts', '--loglevel=error'),
  );

const sources = JSON.parse(readFileSync('tsconfig.json', 'utf8'))
  .include.filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts'));

whenChanged('dist/.built', ['package-lock.json', 'tsconfig.json', ...sources], () => {
  rmSync('dist', { recursive: true, force: true });
  run('Compiling', process.execPath, 'node_modules/typescript/bin/tsc');
  chmodSync('dist/chaos/cli/main.js', 0o755);
});
