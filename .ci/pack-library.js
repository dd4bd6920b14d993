// Packs the library alone, as saga-chaos-library, for services that have no use for the harness and its dependencies.
// Arguments go to `npm pack`.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import ts from 'typescript';

const FOLDERS = ['dist/workflows', 'dist/activities'];
const whole = JSON.parse(readFileSync('package.json', 'utf8'));

const imports = globSync(FOLDERS.map((folder) => `${folder}/**/*.{js,ts}`)).flatMap((file) =>
  ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles.map(({ fileName }) => `${fileName}/`),
);
const keep = (record, wanted) => Object.fromEntries(Object.entries(record).filter(([key]) => wanted(key)));
const isImported = (name) => imports.some((each) => each.startsWith(`${name.replace(/^@types\//, '')}/`));
// The user hands those in. The other optional peers are parts of the SDK, which the whole package gets with the worker.
const isBrokerClient = (name) => name in whole.peerDependenciesMeta && !/^@(temporalio|grpc)\//.test(name);
const isLibrary = (entry) => !entry.endsWith('harness');

const manifest = {
  name: `${whole.name}-library`,
  description: "saga-chaos's library for Temporal sagas, without its harness.",
  ...keep(whole, (key) => ['version', 'license', 'type', 'engines'].includes(key)),
  exports: keep(whole.exports, isLibrary),
  typesVersions: { '*': keep(whole.typesVersions['*'], isLibrary) },
  dependencies: keep(whole.dependencies, isImported),
  peerDependencies: keep(whole.peerDependencies, (name) => isImported(name) || isBrokerClient(name)),
  peerDependenciesMeta: keep(whole.peerDependenciesMeta, isBrokerClient),
};

const folder = mkdtempSync(join(tmpdir(), 'saga-chaos-library-'));
try {
  for (const each of [...FOLDERS, 'LICENSE']) cpSync(each, join(folder, each), { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
  execFileSync('npm', ['pack', '--loglevel=error', folder, ...process.argv.slice(2)], { stdio: 'inherit' });
} finally {
  rmSync(folder, { recursive: true });
}
