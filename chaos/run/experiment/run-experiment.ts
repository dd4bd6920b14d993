import pLimit from 'p-limit';
import { command } from '../../core/commands.js';
import { UsageError } from '../../core/errors.js';
import { entriesOf, hasFired, tokensIn, type Journal } from '../../core/journal.js';
import { nearest } from '../../core/nearest.js';
import { brokeNothing } from '../../core/verdict.js';
import { matchesAny } from '../../core/wildcard.js';
import { judged } from '../../invariants/verdict.js';
import { baselineOf } from '../../operations/baseline.js';
import { lackOfEvidence } from '../../search/clean-trials.js';
import type { LoadedSuite } from '../../suite/read-suite.js';
import type { LiveTrial } from '../../trial/live-trial.js';
import { runOnce, type Execution, type OnceOptions } from '../../trial/run-once.js';
import { trialOf } from '../../trial/run-trial.js';
import type { TrialContext } from '../../trial/trial-context.js';
import type { RunState } from '../run-state.js';
import { assess } from './assess.js';
import { BackgroundFaults } from './background-faults.js';
import { Monitor } from './monitor.js';

/** How many of an experiment's sagas are kept as trials although nothing went wrong in them. */
const MOST_UNEVENTFUL = 1000;

/** The names of the suite's experiments that were asked for, or all of them. */
export function chooseExperiments({ source, definition, inputs }: LoadedSuite, names: string[]): string[] {
  const { experiments = {} } = definition;
  const all = Object.keys(experiments);
  if (all.length === 0)
    throw new UsageError(
      `${source} declares no experiments. Add one under \`experiments\`, or search it with: ${command('run', source)}`,
    );
  for (const name of names.length > 0 ? names : all) {
    if (!all.includes(name))
      throw new UsageError(`${source} has no experiment "${name}".${nearest(name, all)}`);
    const { input } = experiments[name]!;
    if (input !== undefined && !Object.hasOwn(inputs, input))
      throw new UsageError(
        `${source}: ${name}: there is no input "${input}".${nearest(input, Object.keys(inputs))}`,
      );
  }
  return names.length > 0 ? [...new Set(names)] : all;
}

/** Each saga is a trial whose plan is drawn as it goes, so the invariants judge it like any other. */
export async function runExperiment(
  run: Pick<RunState, 'options' | 'report' | 'folder' | 'progress' | 'ended' | 'file'>,
  context: TrialContext,
  name: string,
): Promise<void> {
  const { engine, invariants } = context;
  const suite = context.suite.loaded;
  const experiment = suite.definition.experiments![name]!;
  const { sagas, atOnce = 20, faults, input = Object.keys(suite.inputs)[0]! } = experiment;
  const id = `${suite.name}/${name}`;
  const callsIn = (journal: Journal): number =>
    entriesOf(journal, 'call').filter(
      ({ at, protocol }) => protocol === 'http' && faults.some((fault) => matchesAny(fault.on, at.activity)),
    ).length;

  let uneventful = 0;
  const doubted = new Set<string>();

  /** `kept` is the id of its trial, if it is in the report. */
  async function execute(label: string, options?: OnceOptions): Promise<Execution & { kept?: string }> {
    const execution = await engine.withWorker(false, (worker) =>
      runOnce(context, worker, { input, faults: [] }, options),
    );
    const trial = {
      ...trialOf(suite.name, execution),
      ...judged(execution.journal, invariants),
      id: `${id}/${label}`,
      experiment: name,
    };
    if (!brokeNothing(trial)) await context.network.check();
    const doubtsBefore = doubted.size;
    for (const { topic, about } of trial.doubts ?? []) doubted.add(`${topic} ${about}`);
    const notable =
      label === 'clean' ||
      !brokeNothing(trial) ||
      doubted.size > doubtsBefore ||
      trial.outcome !== 'completed';
    if (run.ended || (!notable && ++uneventful > MOST_UNEVENTFUL)) return execution;
    run.file(trial, run.folder.keep(trial, execution, notable));
    return { ...execution, kept: trial.id };
  }

  run.progress.show(`${id}: a saga with no fault`);
  const { journal: clean } = await execute('clean');
  if (!run.report.trials.slice(-1).some(brokeNothing))
    return void (run.report.error ??= `${id} was not run, since its saga did not pass with no fault.`);
  const lack = lackOfEvidence([clean], suite);
  if (lack) throw new Error(lack);
  context.baselines.set(input, baselineOf(clean));

  const background = new BackgroundFaults(faults, run.options.seed);
  const monitor = new Monitor(context, sagas);
  const startedAt = performance.now();
  const now = (): number => Math.round(performance.now() - startedAt);

  async function runSaga(index: number): Promise<void> {
    if (run.ended) return;
    const startMs = now();
    let live!: LiveTrial;
    const { journal, restMs, kept } = await execute(`saga-${index + 1}`, {
      watch: (trial) => monitor.running.add((live = trial)),
      load: {
        name: `${id}/saga-${index + 1}`,
        faults: background.periods.map(({ fault }) => fault),
        draw: (at) => background.draw(index, at, now()),
      },
    });
    for (const [place, fault] of journal.plan.faults.entries())
      if (hasFired(journal, place)) background.fired(fault);
    monitor.running.delete(live);
    const { outcome } = journal;
    monitor.ended.push({
      startMs,
      endMs: startMs + restMs,
      outcome,
      tokens: tokensIn(journal),
      calls: callsIn(journal),
      trial: kept,
    });
  }

  await Promise.all([
    pLimit(atOnce).map(Array(sagas).keys(), runSaga),
    monitor.watch(
      (lines) => run.progress.show(id, ...lines),
      () => run.ended,
    ),
  ]);
  const observed = { sagas: monitor.ended, periods: background.periods };
  if (run.ended) return;
  const result = {
    id,
    suite: suite.name,
    durationMs: now(),
    ...observed,
    ...assess(experiment, { ...observed, healthMs: monitor.healthMs, cleanCalls: callsIn(clean) }),
  };
  run.report.experiments.push(result);
  run.folder.note(result);
}
