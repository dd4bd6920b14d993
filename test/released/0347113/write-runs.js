// Writes runs/, trip.tar.gz, known.json and surface.json. It runs on 0347113 only: see ../README.md.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { createProgram } from './dist/chaos/cli/program.js';
import { FAULT_KINDS } from './dist/chaos/faults/kinds.js';
import { LOAD_KINDS } from './dist/chaos/faults/load-kinds.js';
import { INVARIANTS } from './dist/chaos/invariants/invariants.js';
import { suiteSchema } from './dist/chaos/suite/suite-schema.js';

const read = (file) => readFileSync(file, 'utf8');
const report = (folder) => JSON.parse(read(`${folder}/report.json`));
const start = (line, ...more) =>
  execa('node', ['dist/chaos/cli/main.js', ...line.split(' '), ...more], { reject: false });
const pack = (archive, ...files) =>
  execa('tar', [
    '--exclude=logs',
    '--owner=0',
    '--group=0',
    '--numeric-owner',
    '--sort=name',
    '-czf',
    archive,
    ...files,
  ]);

async function cli(code, ...args) {
  const { exitCode, stdout, stderr } = await start(...args);
  if (exitCode !== code) throw new Error(`${args[0]} exited ${exitCode}\n${stdout}\n${stderr}`);
}

mkdirSync('out/runs', { recursive: true });

// The tutorial's files before their fix, with the suite that `init` writes.
const blocks = [...read('docs/tutorial.md').matchAll(/```\w+\n\/\/ ([\w./-]+)\n(.*?)```/gs)];
const files = new Map(blocks.toReversed().map(([, file, text]) => [file, text]));
for (const [file, text] of files) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
await pack('out/trip.tar.gz', 'trip.suite.ts', 'travel-service.mjs', 'src');

await cli(1, 'run trip.suite.ts --grep do-id:reset-peer.reply --depth 1 --output inferred');
await cli(0, 'run order --engine simulated --grep success/pay.charge:fail --depth 1 --output simulated');

const at = (activity) => ({ activity, occurrence: 1, attempt: 1 });
const pinned = Object.entries({
  'bugs/webhook-arrives-early': { kind: 'slow-attempt', at: at('requestPayment'), side: 'after' },
  'bugs/check-then-reserve': { kind: 'second-saga', at: at('reserve'), side: 'before', mode: 'success' },
}).map(([suite, fault]) => ({ suite, plan: { input: 'success', faults: [fault] } }));
writeFileSync('plans.json', JSON.stringify({ formatVersion: 1, pinned }));
await cli(
  1,
  `run ${pinned.map(({ suite }) => suite).join(' ')} --pinned --known plans.json --repeat 1 --output races`,
);

const killed = start('run trip.suite.ts --concurrency 1 --output trip-killed');
const ended = () => (existsSync('trip-killed/journals') ? readdirSync('trip-killed/journals').length : 0);
do await sleep(20);
while (ended() < 5);
killed.kill('SIGKILL');
await killed;
// Its servers stop by themselves.
await sleep(3000);

for (const run of ['inferred', 'simulated', 'races', 'trip-killed'])
  await pack(`out/runs/${run}.tar.gz`, run);

for (const run of ['inferred', 'races'])
  for (const { id, trial } of report(run).findings) {
    await cli(0, `pin ${trial} --run ${run}`);
    await cli(0, `accept ${id} --run ${run} --reason`, 'It is rare');
  }
cpSync('saga-chaos.known.json', 'out/known.json');

const typesOf = (file) => [
  ...[...read(file).matchAll(/export type \{ (.*?),? \}/g)].flatMap(([, names]) =>
    names.split(', ').map((name) => name.split(' ').at(-1)),
  ),
  ...[...read(file).matchAll(/export \* from '(.*?)\.js'/g)].flatMap(([, path]) =>
    typesOf(`${dirname(file)}/${path}.d.ts`),
  ),
];
const exportsOf = async (folder) => ({
  values: Object.keys(await import(`./dist/${folder}/index.js`)),
  types: typesOf(`dist/${folder}/index.d.ts`).sort(),
});
const flagsOf = (parent, prefix = '') =>
  parent.commands.flatMap((command) => [
    [prefix + command.name(), command.options.map(({ long }) => long)],
    ...flagsOf(command, `${prefix}${command.name()} `),
  ]);
/** Each object's keys, by its path. `*` is a name of the user's, and `0` an item of a list. */
function keysOf({ def }, path) {
  const below = (schema, key) => keysOf(schema, [...path, key]);
  if (def.shape)
    return [
      [path.join('.'), Object.keys(def.shape)],
      ...Object.entries(def.shape).flatMap(([key, schema]) => below(schema, key)),
    ];
  if (def.valueType) return below(def.valueType, '*');
  if (def.element) return below(def.element, '0');
  return (def.innerType ?? def.out) ? keysOf(def.innerType ?? def.out, path) : [];
}
const surface = {
  exports: {
    workflow: await exportsOf('workflows'),
    activity: await exportsOf('activities'),
    harness: await exportsOf('chaos'),
  },
  flags: Object.fromEntries(flagsOf(createProgram(() => {}))),
  suiteKeys: Object.fromEntries(
    keysOf(suiteSchema({ faults: [], invariants: [], loadKinds: LOAD_KINDS }), ['suite']).filter(
      ([path]) => !['suite.faults', 'suite.checks'].includes(path),
    ),
  ),
  faultKinds: FAULT_KINDS.map(({ name }) => name),
  invariants: INVARIANTS.map(({ name }) => name),
};
writeFileSync('out/surface.json', `${JSON.stringify(surface, null, 2)}\n`);
