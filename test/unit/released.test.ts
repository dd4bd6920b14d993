// The histories and the public surface of each release, on today's code.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as activity from 'saga-chaos/activity';
import * as harness from 'saga-chaos/harness';
import * as workflow from 'saga-chaos/workflow';
import { globSync } from 'tinyglobby';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { commandIn } from '../support/cli.ts';
import { readReleased, released, RELEASES } from '../support/released.ts';
import { scratchFolder } from '../support/servers.ts';

const cwd = scratchFolder();
const { cli } = commandIn(cwd);
const surfaces = RELEASES.map((release) => JSON.parse(readReleased(release, 'surface.json')));
/** What any release had under each name. */
function inAnyRelease(part) {
  const all = {};
  for (const [name, items] of surfaces.flatMap((surface) => Object.entries(part(surface))))
    all[name] = [...new Set([...(all[name] ?? []), ...items])];
  return all;
}
const missing = (names, today) => names.filter((name) => !today.includes(name));

const ORDERS = {
  'order-mid-step': 51,
  'order-mid-compensation': 65,
  'order-parked': 52,
  'order-resolved': 66,
  'order-completed': 65,
};

test('every release that has a folder is tested', () => {
  expect(readdirSync('test/released').sort()).toEqual([...RELEASES, 'README.md'].sort());
});

test.each([
  ['1762d3b', 'order sagas', ['--suite', 'order'], ORDERS],
  ['1762d3b', 'leads', ['--suite', 'lead'], { 'lead-open': 65, 'lead-notified': 99 }],
  [
    '1762d3b',
    'a trial with skipped timers',
    ['--workflows', released('1762d3b', 'timers.cjs')],
    { 'skipped-timers': 21 },
  ],
  ['0347113', 'order sagas', ['--suite', 'order'], ORDERS],
  ['0347113', 'leads', ['--suite', 'lead'], { 'lead-open': 62, 'lead-notified': 99 }],
])('%s: the histories of %s replay', async (release, _, code, lengths) => {
  const names = Object.keys(lengths);
  for (const name of names)
    writeFileSync(
      join(cwd, `${name}.json`),
      gunzipSync(readFileSync(released(release, `histories/${name}.json.gz`))),
    );
  const { exitCode, stdout } = await cli(['replay', ...names.map((name) => `${name}.json`), ...code]);
  expect([exitCode, stdout.split('\n')]).toEqual([
    0,
    names.map((name) => `ok ${name}.json: its ${lengths[name]} events replay`),
  ]);
});

test.each(Object.entries({ workflow, activity, harness }))(
  'saga-chaos/%s keeps its exports',
  (name, today) => {
    const { values, types } = inAnyRelease(({ exports }) => exports[name]);
    expect(missing(values, Object.keys(today))).toEqual([]);

    const file = resolve(JSON.parse(readFileSync('package.json', 'utf8')).exports[`./${name}`].types);
    // Only the files that `export *` leads to are read, since following every import takes seconds.
    const groups = globSync('*/index.d.ts', { cwd: dirname(file), absolute: true });
    const program = ts.createProgram([file, ...groups], { noLib: true, types: [], noResolve: true });
    const checker = program.getTypeChecker();
    const declared = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
    expect(
      missing(
        types,
        declared.map((symbol) => symbol.name),
      ),
    ).toEqual([]);
  },
);

test.each(Object.entries(inAnyRelease(({ flags }) => flags)))(
  '`%s` keeps its flags',
  async (command, flags) => {
    const { exitCode, stdout } = await cli([...command.split(' '), '--help']);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`Usage: saga-chaos ${command} `)]);
    expect(missing(flags, stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm))).toEqual([]);
  },
);

test('a suite keeps its keys, and the names of fault kinds and invariants', async () => {
  const objects = Object.entries(
    inAnyRelease((surface) => ({
      ...surface.suiteKeys,
      'suite.faults': surface.faultKinds,
      'suite.checks': surface.invariants,
    })),
  );
  // Each object's first unknown key is named. Ours comes last, and shows that the object was checked.
  const root = {};
  for (const [path, keys] of objects) {
    const parts = path.split('.');
    const object = parts.reduce((parent, key, at) => (parent[key] ??= parts[at + 1] === '0' ? [] : {}), root);
    for (const key of [...keys, `no ${path}`]) object[key] = null;
  }
  writeFileSync(join(cwd, 'keys.mjs'), `export default ${JSON.stringify(root.suite)};`);

  const { exitCode, stderr } = await cli(['run', 'keys.mjs']);
  const whole = readFileSync(resolve(cwd, /The whole error is in (.*)/.exec(stderr)[1]), 'utf8');
  expect([exitCode, whole.match(/(?<=Unknown key ")[^"]+/g).sort()]).toEqual([
    2,
    objects.map(([path]) => `no ${path}`).sort(),
  ]);
});
