// Runs every planted bug and test saga, flawed and corrected, and saves their journals beside this file.
// Arguments name the sets to record. With none, all are, which takes about a quarter of an hour.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { readJournal } from '../../dist/chaos/store/run-folder.js';
import { PLANTED } from '../bugs/planted.ts';
import { CORRECTIONS } from '../fixtures/races.ts';
import { sagaSuites } from '../sagas/sagas.ts';
import { SETS } from './saved.ts';

const folder = mkdtempSync(join(tmpdir(), 'journals-'));

async function search(name, args, env = {}) {
  const output = join(folder, name);
  const command = [resolve('dist/chaos/cli/main.js'), 'run', ...args, '--repeat', '1', '--output', output];
  await execa('node', command, { cwd: folder, env, reject: false, stdout: 'ignore', stderr: 'inherit' });
  const { trials, suites, findings, error } = JSON.parse(readFileSync(join(output, 'report.json'), 'utf8'));
  if (error) console.error(error);
  const saved = trials
    .filter(({ verdict }) => verdict !== 'inconclusive')
    .map((trial) => ({ id: trial.id, suite: trial.suite, journal: readJournal(output, trial) }));
  const off = suites.map(({ name, invariants }) => [
    name,
    invariants.notChecked.flatMap(({ name, why }) => (/^(off|needs)/.test(why) ? name : [])),
  ]);
  // Stacks and errors hold this checkout's paths.
  const text = JSON.stringify({ off: Object.fromEntries(off), trials: saved }, (key, value) =>
    key === 'stack' ? undefined : value,
  );
  writeFileSync(
    `test/journals/${name}.json.gz`,
    gzipSync(text.replaceAll(resolve(), '.').replaceAll(folder, '.')),
  );
  console.error(`${name}: ${saved.length} journals, ${findings.length} findings`);
}

const soundFormOf = (name) => {
  const text = readFileSync(`suites/bugs/${name}.ts`, 'utf8');
  return /agents\//.test(text) ? 'sound-agent' : /events\//.test(text) ? 'sound-events' : 'sound';
};

/** Each bug's plans, on the bug or on the sound code that it varies. */
function planted(name, { corrected, hidden }) {
  const files = new Set();
  const pinned = PLANTED.flatMap(({ name: bug, plan, contrast }) => {
    const suite = corrected && !CORRECTIONS[bug] ? soundFormOf(bug) : bug;
    const from = suite === bug ? `dist/suites/bugs/${bug}.js` : `test/fixtures/${suite}.ts`;
    const lines = [
      `import suite from ${JSON.stringify(resolve(from))};`,
      `import { CORRECTIONS } from ${JSON.stringify(resolve('test/fixtures/races.ts'))};`,
      `export default { ...suite, ...(${corrected} && CORRECTIONS['${bug}']), ...(${hidden} && { effects: undefined }) };`,
    ];
    writeFileSync(join(folder, `${suite}.suite.mts`), lines.join('\n'));
    files.add(`${suite}.suite.mts`);
    return [plan, contrast ?? []].flat().map((plan) => ({ suite, plan }));
  });
  const distinct = [...new Map(pinned.map((each) => [JSON.stringify(each), each])).values()];
  writeFileSync(join(folder, 'plans.json'), JSON.stringify({ formatVersion: 1, pinned: distinct }));
  return search(name, [...files, '--pinned', '--known', 'plans.json']);
}

function sagas(name, { corrected }) {
  const { files, env } = sagaSuites(folder, !corrected);
  return search(name, [...Object.values(files), '--engine', 'simulated'], env);
}

try {
  const asked = process.argv.slice(2);
  for (const [name, form] of Object.entries(SETS))
    if (asked.length === 0 || asked.includes(name))
      await (name.startsWith('sagas') ? sagas : planted)(name, form);
} finally {
  rmSync(folder, { recursive: true });
}
