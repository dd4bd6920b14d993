// Installs the npm packages and compiles, each only when its inputs changed, so that `npm start` and
// `npm test` work in a fresh clone. It runs before anything is installed and so imports Node alone.
// `--types` also writes the declaration files, which takes some seconds.
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';

const read = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

function whenChanged(stamp, input, work) {
  const digest = hash('sha256', input);
  if (read(stamp) === digest) return;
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
  whenChanged('node_modules/.installed', read('package-lock.json'), () =>
    run('Installing npm packages', 'npm', 'ci', '--include=dev', '--ignore-scripts', '--loglevel=error'),
  );

const config = JSON.parse(read('tsconfig.json'));
const settings = hash('sha256', read('package-lock.json') + read('tsconfig.json'));
const sources = config.include
  .filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts'));
const digests = Object.fromEntries(sources.map((file) => [file, hash('sha256', settings + read(file))]));
const built = JSON.parse(read('dist/.sources.json') ?? '{}');
const outputOf = (source, ending) => join('dist', source.replace(/\.ts$/, ending));

/** One file at a time, which gives what `tsc` gives. Types are `npm run typecheck`'s job. */
async function compile(changed) {
  const { default: ts } = await import('typescript');
  // By itself, a file has no package.json to say that it is a module.
  const compilerOptions = { ...config.compilerOptions, module: 'ESNext' };
  for (const fileName of changed) {
    const { outputText, sourceMapText } = ts.transpileModule(read(fileName), { compilerOptions, fileName });
    const output = outputOf(fileName, '.js');
    const map = { ...JSON.parse(sourceMapText), file: basename(output) };
    mkdirSync(dirname(output), { recursive: true });
    writeFileSync(output, outputText);
    writeFileSync(
      `${output}.map`,
      JSON.stringify({ ...map, sources: [relative(dirname(output), fileName)] }),
    );
  }
  chmodSync('dist/chaos/cli/main.js', 0o755);
}

if (Object.keys(built).length === 0) rmSync('dist', { recursive: true, force: true });
for (const gone of Object.keys(built).filter((file) => !digests[file]))
  for (const ending of ['.js', '.js.map', '.d.ts']) rmSync(outputOf(gone, ending), { force: true });
const changed = sources.filter((file) => built[file] !== digests[file]);
if (changed.length > 0) await compile(changed);
writeFileSync('dist/.sources.json', JSON.stringify(digests));

// The grammars' own packages are 17 MB and have a native build, so ours carries only their WebAssembly.
whenChanged('dist/.grammars', settings, () => {
  for (const name of ['python', 'go', 'java'])
    for (const file of [`tree-sitter-${name}.wasm`, 'LICENSE'])
      cpSync(`node_modules/tree-sitter-${name}/${file}`, `dist/grammars/${name}/${file}`);
});

if (process.argv.includes('--types'))
  whenChanged('dist/.types', JSON.stringify(digests), () => {
    const flags = [
      '--noCheck',
      '--emitDeclarationOnly',
      '--incremental',
      '--tsBuildInfoFile',
      'dist/.tsbuildinfo',
    ];
    run('Writing the types', process.execPath, 'node_modules/typescript/bin/tsc', ...flags);
  });
