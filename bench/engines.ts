// Runs generated workflows on Temporal and on the simulated engine, clean and under faults, and compares them.
// `--against temporal` compares Temporal with itself, which shows whether the workflows have one behaviour each.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import pLimit from 'p-limit';
import type { Fault } from '../chaos/core/plan.js';
import { Progress } from '../chaos/reports/progress.js';
import { loadSuite } from '../chaos/run/load-suite.js';
import { RunState } from '../chaos/run/run-state.js';
import { runSuites, type SuiteWork } from '../chaos/run/run.js';
import { compare, type Comparison } from './engines/compare.js';
import { generate, type Generated } from './engines/generate.js';
import { observe } from './engines/observe.js';
import { pickFaults } from './engines/pick-faults.js';
import { describeComparison, summarise, type Invocation } from './engines/report.js';
import { TRACE_FOLDER } from './engines/trace-file.js';
import { withPrograms } from './engines/with-programs.js';

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

const flags = new Command('bench:engines')
  .option('--count <n>', 'how many workflows to run', positive, 2000)
  .option('--seed <n>', 'the seed of the workflows and their faults', positive, 1)
  .option('--first <n>', 'the number of the first workflow', positive, 1)
  .option('--concurrency <n>', 'how many workflows run at once', positive, 8)
  .addOption(new Option('--against <engine>').choices(['simulated', 'temporal']).default('simulated'))
  .option('--verbose', 'also show the plans that were declined, or needed another try')
  .parse()
  .opts<Invocation & { count: number; first: number; concurrency: number; verbose?: true }>();

const { count, seed, first, concurrency, verbose } = flags;
const simulates = flags.against === 'simulated';
const programs = Array.from({ length: count }, (_, offset) => generate(seed, first + offset));
const comparisons: Comparison[] = [];
let finished = 0;

const compareEngines: SuiteWork = async (run, _, environment) => {
  const { engine, simulator } = environment;
  const other = simulates ? simulator : engine;
  if (!other) throw new Error(run.report.suites[0]!.notes.join(' '));

  const compareUnder = async (generated: Generated, faults: Fault[]): Promise<Comparison> => {
    const plan = { input: generated.input, faults };
    const comparison = await compare({
      expected: () => observe(environment, engine, plan),
      actual: () => observe(environment, other, plan),
      mayDecline: simulates,
    }).catch((cause: unknown) => {
      throw new Error(`Workflow ${generated.index} could not be run`, { cause });
    });
    const { verdict, tries } = comparison;
    if (verdict === 'different' || (verbose && (verdict !== 'same' || tries > 1)))
      console.log(describeComparison(generated, comparison, flags));
    comparisons.push(comparison);
    return comparison;
  };

  await pLimit(concurrency).map(programs, async (generated) => {
    if (run.ended) return;
    const clean = await compareUnder(generated, []);
    const faults = clean.verdict === 'different' ? [] : pickFaults(generated, clean.expected.journal);
    if (faults.length > 0) await compareUnder(generated, faults);
    run.progress.show(`${++finished} of ${count} workflows`);
  });
};

const folder = mkdtempSync(join(tmpdir(), 'saga-chaos-engines-'));
process.env[TRACE_FOLDER] = folder;
const suite = await loadSuite(fileURLToPath(new URL('engines/suite.js', import.meta.url)));
const suites = [withPrograms(suite, programs)];
const options = { seed, concurrency, output: join(folder, 'run') };
const run = new RunState(suites, { ...options, engine: simulates ? 'simulated' : undefined }, new Progress());
// The run saves no trial, so its own verdict says nothing.
const { error } = await run.complete(runSuites(run, suites, compareEngines));

console.log(summarise(finished, comparisons));
if (finished < count) {
  console.error(`${error}\nThe logs are in ${folder}`);
  process.exit(3);
}
rmSync(folder, { recursive: true });
process.exit(comparisons.some(({ verdict }) => verdict === 'different') ? 1 : 0);
