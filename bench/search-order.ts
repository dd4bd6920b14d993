// Trials to the first finding: the search's own order beside a seeded shuffle of the same plans.
// Each bug's plans are run for real, once; both orders are then played over those results, for many seeds.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { planKey } from '../chaos/core/plan.js';
import type { Report } from '../chaos/core/report.js';
import { faultSwitches } from '../chaos/faults/kinds.js';
import { loadSuite } from '../chaos/run/load-suite.js';
import type { Order } from '../chaos/search/prioritise.js';
import { Search } from '../chaos/search/search.js';
import type { TrialRunner } from '../chaos/search/trial-runner.js';
import { readJournal } from '../chaos/store/run-folder.js';

const SEEDS = 101;
const RUNS = join('.saga-chaos', 'bugs');
const shuffle: Order = (candidates, random) => random.shuffled(candidates);

async function recordedRun(bug: string): Promise<Report> {
  const report = join(RUNS, bug, 'report.json');
  if (process.argv.includes('--fresh') || !existsSync(report)) {
    const main = fileURLToPath(new URL('../chaos/cli/main.js', import.meta.url));
    await execaNode(main, ['run', `bugs/${bug}`, '--exhaustive', '--output', join(RUNS, bug)], {
      reject: false,
      stderr: 'inherit',
    });
  }
  const recorded = JSON.parse(readFileSync(report, 'utf8')) as Report;
  if (recorded.exitCode !== 1 || recorded.error)
    throw new Error(`${report} is not of a whole run that found the bug`);
  return recorded;
}

async function trialsToFinding(bug: string, report: Report, seed: number, order?: Order): Promise<number> {
  const results = new Map([...report.trials, ...report.skipped].map((trial) => [planKey(trial.plan), trial]));
  let count = 0;
  let found = false;
  const runner: TrialRunner = {
    journal: (trial) => readJournal(join(RUNS, bug), trial),
    run(_, plans, options) {
      const trials = plans.flatMap((plan) => {
        if (found) return [];
        const trial = results.get(planKey(plan));
        if (!trial) throw new Error(`The run of ${bug} is out of date. Pass --fresh.`);
        count++;
        found = trial.verdict === 'violated';
        options?.each?.(trial, runner.journal(trial));
        return trial;
      });
      return Promise.resolve(trials);
    },
  };
  const { name, definition } = await loadSuite(`bugs/${bug}`);
  const faults = faultSwitches(definition);
  const clean = report.trials.filter(({ faults }) => faults.length === 0);
  const limits = { trialsLeft: () => Infinity, stop: () => found, exhaustive: true };
  await new Search(runner, { suite: name, faults, seed, order, ...limits }, clean).run();
  return count;
}

async function spread(
  bug: string,
  report: Report,
  order?: Order,
): Promise<{ median: number; worst: number }> {
  const counts: number[] = [];
  for (let seed = 1; seed <= SEEDS; seed++) counts.push(await trialsToFinding(bug, report, seed, order));
  counts.sort((a, b) => a - b);
  return { median: counts[(SEEDS - 1) / 2]!, worst: counts.at(-1)! };
}

const bugs = readdirSync(new URL('../suites/bugs', import.meta.url)).flatMap((file) =>
  file.endsWith('.js') ? basename(file, '.js') : [],
);
const ratios: number[] = [];
console.log(
  '| bug | failing plans | ours: median (worst) | random: median (worst) | random / ours |\n|---|---|---|---|---|',
);
for (const bug of bugs) {
  const report = await recordedRun(bug);
  const [ours, random] = [await spread(bug, report), await spread(bug, report, shuffle)];
  const failing = report.trials.filter(({ verdict }) => verdict === 'violated').length;
  const ratio = random.median / ours.median;
  ratios.push(ratio);
  const cells = [
    `\`${bug}\``,
    `${failing} of ${report.trials.length - 1}`,
    ...[ours, random].map(({ median, worst }) => `${median} (${worst})`),
  ];
  console.log(`| ${cells.join(' | ')} | ${ratio.toFixed(2)}${ratio < 1 ? ', a loss' : ''} |`);
}
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`\nGeometric mean of the ratios, over ${SEEDS} seeds: ${mean.toFixed(2)}`);
