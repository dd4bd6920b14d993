// Writes runs/, known.json, surface.json and the trials' histories. It runs on 1762d3b only: see ../README.md.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { createProgram } from './dist/chaos/cli/program.js';
import { FAULT_KINDS } from './dist/chaos/faults/kinds.js';
import { INVARIANTS } from './dist/chaos/invariants/invariants.js';
import { suiteSchema } from './dist/chaos/suite/suite-schema.js';

const BUG = 'bugs/no-idempotency-key';
const read = (file) => readFileSync(file, 'utf8');
const report = (folder) => JSON.parse(read(`${folder}/report.json`));
const start = (line, ...more) =>
  execa('node', ['dist/chaos/cli/main.js', ...line.split(' '), ...more], { reject: false });

async function cli(codes, ...args) {
  const { exitCode, stdout, stderr } = await start(...args);
  if (![codes].flat().includes(exitCode))
    throw new Error(`${args[0]} exited ${exitCode}\n${stdout}\n${stderr}`);
}

for (const folder of ['out/runs', 'out/histories']) mkdirSync(folder, { recursive: true });

await cli(1, `run ${BUG} --grep charges:reset-peer.reply --output finding`);
for (const part of [1, 2])
  await cli([0, 1], `run ${BUG} --grep reset-peer --depth 1 --shard ${part}/2 --output shard-${part}`);
await cli(1, 'experiment test/fixtures/experiments.ts --output experiment');

const at = (activity, more) => ({ activity, occurrence: 1, attempt: 1, ...more });
const pinned = [
  ['success', { kind: 'http-429', at: at('pay.charge', { call: 'POST /charges' }), mode: 'date' }],
  ['success', { kind: 'cut-arguments', at: at('pay.model', { call: 'POST /v1/chat/completions' }) }],
  ['success', { kind: 'event-duplicate', at: at('pay.done', { event: 'deliver' }), mode: 'late' }],
  [
    'success',
    { kind: 'fail', at: at('pay.charge'), side: 'after', outage: true },
    { kind: 'reset-peer', at: at('pay.undo', { call: 'POST /refunds' }), side: 'reply' },
  ],
  ['declined', { kind: 'refuse', at: at('reserve.undo'), side: 'before' }],
].map(([input, ...faults]) => ({ suite: 'order', plan: { input, faults } }));
writeFileSync('plans.json', JSON.stringify({ formatVersion: 1, pinned }));
await cli(0, 'run order --pinned --known plans.json --output order');

const killed = start(`run test/fixtures/sound.ts --concurrency 2 --output killed`);
const ended = () => (readdirSync('.').includes('killed') ? readdirSync('killed/journals').length : 0);
do await sleep(500);
while (ended() < 4);
killed.kill('SIGKILL');
await killed;
// Its servers stop by themselves.
await sleep(3000);

for (const run of ['finding', 'shard-1', 'shard-2', 'experiment', 'order', 'killed']) {
  const flags = ['--exclude=logs', '--owner=0', '--group=0', '--numeric-owner', '--sort=name'];
  await execa('tar', [...flags, '-czf', `out/runs/${run}.tar.gz`, run]);
}

const [finding] = report('finding').findings;
await cli(0, `pin ${finding.trial} --run finding`);
await cli(0, `accept ${finding.id} --run finding --reason`, 'The gateway has no keys');
for (const { id, faults } of report('order').trials)
  if (faults.length > 0) await cli(0, `pin ${id} --run order`);
cpSync('saga-chaos.known.json', 'out/known.json');

writeFileSync(
  'timers.suite.js',
  `export default {
    workflowsPath: 'timers.cjs', workflow: 'reminder', activities: { async remind() {} },
    input: (trial) => [trial], outcome: () => 'completed', steps: { remind: null },
  };`,
);
await cli(3, 'run timers.suite.js --max-trials 1 --output timers');
writeFileSync(
  'out/histories/skipped-timers.json.gz',
  gzipSync(read(`timers/${report('timers').trials[0].history}`)),
);

const exportsOf = async (folder) => ({
  values: Object.keys(await import(`./dist/${folder}/index.js`)),
  types: [...read(`dist/${folder}/index.d.ts`).matchAll(/export type \{ (.*?) \}/g)]
    .flatMap(([, names]) => names.split(', '))
    .sort(),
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
    keysOf(suiteSchema, ['suite']).filter(([path]) => !['suite.faults', 'suite.checks'].includes(path)),
  ),
  faultKinds: FAULT_KINDS.map(({ name }) => name),
  invariants: INVARIANTS.map(({ name }) => name),
};
writeFileSync('out/surface.json', `${JSON.stringify(surface, null, 2)}\n`);
