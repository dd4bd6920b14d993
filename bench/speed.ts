// The search's speed and memory, each as a ratio of two runs that follow each other on this machine.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import type { Host } from '../chaos/core/host.js';
import { Random } from '../chaos/core/random.js';
import type { Report } from '../chaos/core/report.js';
import { faultSwitches } from '../chaos/faults/kinds.js';
import { loadSuite } from '../chaos/run/load-suite.js';
import { extend } from '../chaos/search/candidates.js';
import { readJournal } from '../chaos/store/run-folder.js';
import { withServers } from './servers.js';
import { startStockTemporal } from './speed/stock-temporal.js';
import { writeTutorial } from './speed/tutorial.js';
import { watch, type Watched } from './speed/watch.js';

const { json, only } = parseArgs({ options: { json: { type: 'string' }, only: { type: 'string' } } }).values;

const SAMPLE = 100;
const SAGAS = 200;
/** Of an input with 111 plans. */
const COPIES = [3, 30];
const SIMULATED_TRIALS = [380, 3800];

const here = (path: string): URL => new URL(path, import.meta.url);
const round = (value: number): number => Number(value.toPrecision(3));

/** A search that passes. `ms` runs from the end of its clean trials until its process has ended. */
async function search(
  output: string,
  args: string[],
  env?: Record<string, string>,
): Promise<Watched & { report: Report; ms: number; count: number }> {
  const watched = await watch(here('../chaos/cli/main.js'), ['run', ...args, '--output', output], env);
  const report = JSON.parse(readFileSync(join(output, 'report.json'), 'utf8')) as Report;
  const clean = report.trials.filter(({ faults }) => faults.length === 0);
  return {
    ...watched,
    report,
    ms: watched.endedAt - Date.parse(report.startedAt) - clean.at(-1)!.endedMs!,
    count: report.trials.length - clean.length,
  };
}

async function speedup(host: Host): Promise<object> {
  const folder = join(host.logFolder, 'order');
  // Fills the caches of servers and bundles.
  await search(folder, ['order', '--list']);
  const startedAt = Date.now();
  const { report } = await search(folder, ['order', '--list']);
  const timeToFirstVerdictMs = Date.parse(report.startedAt) - startedAt + report.trials[0]!.endedMs!;

  const faults = faultSwitches((await loadSuite('order')).definition);
  const plans = report.trials.flatMap((trial) => extend(readJournal(folder, trial), faults));
  const pinned = new Random(1)
    .shuffled(plans)
    .slice(0, SAMPLE)
    .map(({ plan }) => ({ suite: 'order', plan }));
  const known = join(host.logFolder, 'sample.json');
  writeFileSync(known, JSON.stringify({ formatVersion: 1, pinned }));

  const args = ['order', '--pinned', '--known', known];
  const ours = await search(folder, args);
  const serial = await search(folder, [
    ...args,
    '--concurrency=1',
    '--real-waits',
    `--temporal=${await startStockTemporal(host)}`,
  ]);
  const verdicts = ({ trials }: Report): string[] =>
    trials.map(({ id, verdict }) => `${id} ${verdict}`).sort();
  const endings = ({ trials }: Report): string[] =>
    trials.map(({ id, verdict, outcome }) => `${id} ${verdict} ${outcome}`);
  return {
    speedupOverSerial: round(serial.ms / ours.ms),
    verdictsEqual: isDeepStrictEqual(verdicts(ours.report), verdicts(serial.report)),
    outcomesThatDiffer: endings(ours.report).filter((ending) => !endings(serial.report).includes(ending)),
    trialsPerMinute: round((60_000 * ours.count) / ours.ms),
    serialTrialsPerMinute: round((60_000 * serial.count) / serial.ms),
    timeToFirstVerdictMs,
  };
}

async function ceiling(host: Host): Promise<object> {
  const harness = (): Promise<Watched> =>
    watch(here('speed/clean-trials.js'), [String(SAGAS), join(host.logFolder, 'clean')]);
  const none = (): Promise<Watched> => watch(here('speed/no-harness.js'), [String(SAGAS), 'withAgents']);
  // In this order, a drift of the machine's speed cancels out.
  const runs = [await harness(), await none(), await none(), await harness()];
  const [a, b, c, d] = runs.map(({ stdout }) => Number(stdout)) as [number, number, number, number];
  return {
    ceilingRatio: round((a + d) / (b + c)),
    cleanTrialsPerSecond: [a, d].map(round),
    bareSagasPerSecond: [b, c].map(round),
    cpuSeconds: { harness: runs[0]!.cpuSeconds, bare: runs[1]!.cpuSeconds },
  };
}

async function library(): Promise<object> {
  const { stdout } = await watch(here('speed/no-harness.js'), [
    String(SAGAS),
    'byHand',
    'withLibrary',
    'withLibrary',
    'byHand',
  ]);
  const [a, b, c, d] = stdout.split('\n').map(Number) as [number, number, number, number];
  return { libraryRatio: round((b + c) / (a + d)), librarySagasPerSecond: round((b + c) / 2) };
}

async function growth(host: Host): Promise<object> {
  const runs = [];
  for (const copies of COPIES) {
    const suite = fileURLToPath(here('speed/copies.js'));
    const { ms, count, peakMb } = await search(
      join(host.logFolder, 'copies'),
      [suite, '--depth=1', `--max-trials=${101 * copies}`],
      { COPIES: String(copies) },
    );
    runs.push({ trials: count, msPerTrial: round(ms / count), peakMb });
  }
  const [small, large] = runs as [(typeof runs)[0], (typeof runs)[0]];
  return {
    timeAt10x: round(large.msPerTrial / small.msPerTrial),
    memoryAt10x: round(large.peakMb / small.peakMb),
    growth: runs,
  };
}

/** The same search on each engine. Its time is the whole command's, with start-up and Temporal's confirmations. */
async function bothEngines(folder: string, args: string[]): Promise<{ speedup: number; engines: object }> {
  const engines: Record<string, { plans: number; seconds: number; [figure: string]: unknown }> = {};
  for (const engine of ['simulated', 'temporal']) {
    const startedAt = Date.now();
    const { report, endedAt, peakMb, cpuSeconds } = await search(folder, [...args, `--engine=${engine}`]);
    const plans = report.trials.length + report.skipped.length;
    const simulated = report.trials.filter((trial) => trial.engine === 'simulated').length;
    engines[engine] = { plans, simulated, seconds: round((endedAt - startedAt) / 1000), peakMb, cpuSeconds };
  }
  const [ours, theirs] = Object.values(engines).map(({ plans, seconds }) => plans / seconds);
  return { speedup: round(ours! / theirs!), engines };
}

async function tutorial(host: Host): Promise<object> {
  const [suite, folder] = [writeTutorial(join(host.logFolder, 'trip')), join(host.logFolder, 'trip-run')];
  // Fills the caches of servers and bundles.
  await search(folder, [suite, '--list']);
  const byDefault = await bothEngines(folder, [suite]);
  const { speedup, engines } = await bothEngines(folder, [suite, '--depth=2']);
  return {
    simulatedSpeedup: speedup,
    tutorial: engines,
    simulatedDefaultSearchSpeedup: byDefault.speedup,
    tutorialDefaultSearch: byDefault.engines,
  };
}

async function order(host: Host): Promise<object> {
  const folder = join(host.logFolder, 'order');
  await search(folder, ['order', '--list']);
  const { speedup, engines } = await bothEngines(folder, ['order']);
  return { simulatedOrderSpeedup: speedup, order: engines };
}

async function simulatedGrowth(host: Host): Promise<object> {
  const suite = writeTutorial(join(host.logFolder, 'growing-trip'));
  const runs = [];
  for (const trials of SIMULATED_TRIALS) {
    const args = [suite, '--engine=simulated', '--depth=2', `--max-trials=${trials}`];
    const { ms, count, peakMb } = await search(join(host.logFolder, 'growing'), args);
    runs.push({ trials: count, msPerTrial: round(ms / count), peakMb });
  }
  const [small, large] = runs as [(typeof runs)[0], (typeof runs)[0]];
  return {
    simulatedTimeAt10x: round(large.msPerTrial / small.msPerTrial),
    simulatedMemoryAt10x: round(large.peakMb / small.peakMb),
    simulatedGrowth: runs,
  };
}

await withServers(async (host) => {
  const parts = Object.entries({ tutorial, order, simulatedGrowth, speedup, ceiling, library, growth });
  const chosen = parts.filter(([name]) => only?.split(',').includes(name) ?? true);
  if (chosen.length === 0) throw new Error(`--only takes some of: ${parts.map(([name]) => name).join()}`);
  const results = {};
  for (const [name, part] of chosen) {
    const result = await part(host);
    console.log(name, JSON.stringify(result, null, 2));
    if (json) writeFileSync(json, `${JSON.stringify(Object.assign(results, result), null, 2)}\n`);
  }
  return 0;
});
