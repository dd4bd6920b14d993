import { commandsFor } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import { hasDeploy, suiteInput, trialId, type Plan } from '../core/plan.js';
import { addTrial, type SuiteCoverage } from '../core/report.js';
import { brokeNothing } from '../core/verdict.js';
import { faultSwitches } from '../faults/kinds.js';
import { requireIsolation, runCleanTrials, stubbed, unplannedEnding } from '../search/clean-trials.js';
import { confirm } from '../search/confirm.js';
import { groupFindings } from '../search/findings.js';
import { Search } from '../search/search.js';
import { shrink } from '../search/shrink.js';
import type { TrialRunner } from '../search/trial-runner.js';
import { showsReplies } from '../trial/live-services.js';
import { acceptance } from './accept.js';
import { changedActivities } from './changed-code.js';
import { blindSpots } from './coverage.js';
import { planDeploys } from './deploy/deploy-plans.js';
import { namedPlans } from './named-plans.js';
import type { RunState } from './run-state.js';
import type { SuiteEnvironment } from './suite-environment.js';
import { serviceNotes } from './service-notes.js';
import { timingNotes } from './timing-notes.js';

type SearchedRun = Pick<
  RunState,
  'options' | 'report' | 'known' | 'listed' | 'time' | 'trialsLeft' | 'shouldStop'
>;

const REPEATS = 3;

async function runNamed(run: SearchedRun, runner: TrialRunner, search: Search, plans: Plan[]): Promise<void> {
  const { skipped } = run.report;
  const { replay, repeat = 1 } = run.options;
  // A history's input is none of the suite's, so it has yet to have its clean trial.
  const recorded = new Map(plans.flatMap((plan) => (plan.recorded ? [[plan.input, plan]] : [])));
  const clean = [...recorded.values()].map((plan) => ({ ...plan, faults: [] }));
  if (clean.length > 0) for (const trial of await runner.run('clean trials', clean)) search.remember(trial);

  let open = plans;
  for (let round = 0; round < repeat; round++) {
    // A plan with no fault has had its first round, as a clean trial.
    const [due, rested] = [
      open.filter(({ faults }) => round > 0 || faults.length > 0),
      open.filter(({ faults }) => round === 0 && faults.length === 0),
    ];
    const ended = await runner.run(replay ? 'replaying' : 'pinned plans', due);
    open = [...rested, ...ended.flatMap((trial) => (brokeNothing(trial) ? trial.plan : []))];
    for (const trial of ended) {
      search.remember(trial);
      if (trial.verdict !== 'skipped') continue;
      // A regression case that can no longer fire guards nothing, and must not read as fixed.
      skipped.splice(skipped.indexOf(trial), 1);
      trial.verdict = 'inconclusive';
      addTrial(run.report, trial);
    }
  }
}

/** Clean trials, pinned plans, the search, and then its findings. */
export async function searchSuite(
  run: SearchedRun,
  environment: Pick<SuiteEnvironment, 'suite' | 'deploys' | 'baselines'>,
  runner: TrialRunner,
  coverage: SuiteCoverage,
): Promise<void> {
  const { options, report } = run;
  const { deploys, baselines } = environment;
  const suite = environment.suite.loaded;
  const saved = namedPlans(options.replay ?? run.known.pinned, suite);
  const named = saved.filter((plan) => deploys ?? !hasDeploy(plan));
  if (named.length < saved.length)
    coverage.notes.push('The saved plans with a deploy were left out, as they need --deploy-from.');
  const searching = !options.replay && !options.pinned;
  const inputs = searching ? Object.keys(suite.inputs) : [...new Set(named.map(suiteInput))];

  const clean = await runCleanTrials(runner, suite, inputs);
  const isLimited = searching && (options.maxTime ?? options.maxTrials) !== undefined;
  const changed = isLimited ? await changedActivities(clean.map((trial) => runner.journal(trial))) : [];
  if (changed.length > 0)
    coverage.notes.push(`Tried early, as changed code names them: ${changed.join(', ')}.`);
  const note = (text: string): void => void coverage.notes.push(text);
  const search = new Search(
    runner,
    {
      ...options,
      ...{ suite: suite.name, changed },
      faults: faultSwitches(suite.definition),
      trialsLeft: () => run.trialsLeft(),
      stop: () => run.shouldStop(),
      note,
    },
    clean,
  );
  coverage.levels = search.levels;
  // What Temporal has decided in a search that the simulator began.
  for (const trial of report.trials.filter((each) => each.suite === suite.name && !each.shared))
    search.remember(trial);

  // With a clean trial that fails, every plan would, and the cause would drown.
  if (clean.length > 0 && clean.every(brokeNothing)) {
    const journals = clean.map((trial) => runner.journal(trial));
    if (searching) coverage.notes.push(...blindSpots(suite, journals), ...timingNotes(suite, journals));
    const switches = searching ? faultSwitches(suite.definition) : undefined;
    if (deploys) search.deploys = await planDeploys({ deploys, baselines }, journals, note, switches);
    // The plans are still worth running.
    report.error ??= unplannedEnding(clean, suite) ?? (options.replay ? undefined : stubbed(suite));
    if (options.list) return void run.listed.push(...search.list().map((plan) => trialId(suite.name, plan)));
    const fullest = clean.find(({ outcome }) => outcome === 'completed') ?? clean[0]!;
    const violated = searching && (await requireIsolation(runner, suite, fullest));
    if (violated) search.remember(violated);
    else {
      await runNamed(run, runner, search, named);
      if (searching) await search.run();
      const read = [...search.known.values()].filter(({ plan }) => showsReplies(plan));
      if (searching)
        coverage.notes.push(
          ...serviceNotes(
            suite.definition,
            read.map((trial) => runner.journal(trial)),
          ),
        );
    }
  }

  const inTime: TrialRunner = {
    ...runner,
    run: (title, plans, given) => runner.run(title, plans, { ...given, stop: () => run.time.isOver }),
  };
  const failingTrials = await shrink(inTime, search.known);
  const commands = commandsFor(options.output);
  const findings = groupFindings(failingTrials, commands);
  report.findings.push(...findings);
  // An accepted finding comes back in every pull request, where nobody asks how often.
  const repeatsOf = (finding: Finding): number =>
    options.repeat ?? (acceptance(run.known, finding).accepted ? 1 : REPEATS);
  const repeated = findings.map((finding): [Finding, number] => [finding, repeatsOf(finding)]);
  await confirm(inTime, repeated, failingTrials, commands);
}
