import { compensationsOf, entriesOf, hasFired, type Journal } from '../core/journal.js';
import { describePlace, trialId, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import type { Verdict } from '../core/verdict.js';
import { hitsWorker } from '../faults/kinds.js';
import { summariseEffects } from '../invariants/effect-summary.js';
import { leftToChance } from '../invariants/other-way.js';
import { verdictOf } from '../invariants/verdict.js';
import { runOnce, type Execution } from './run-once.js';
import type { TrialContext } from './trial-context.js';

export interface Tried {
  trial: Trial;
  execution: Execution;
}

const TRIES = 3;
/** An activity that fails one time in three does so this often in a row for one plan in 243. */
const MOST_CHANCE_FAILURES = 5;

/** Traffic to a declared proxy, or on a connection that is read on the wire, can be told from another trial's only by keeping trials apart. */
export function needsOwnWorker({ suite, timings, engine }: TrialContext, plan: Plan): boolean {
  if (Object.keys(suite.world.proxies ?? {}).length > 0 || timings.sharesConnections) return true;
  // The simulator confines a fault on the worker to one trial.
  return engine.name === 'temporal' && hitsWorker(plan);
}

function tolerated(journal: Journal): Pick<Trial, 'leftInEffect' | 'completedWithout'> {
  const { outcome, baseline, steps } = journal;
  const { lasting, stranded, missing } = summariseEffects(journal);
  const some = (names: string[]): string[] | undefined =>
    names.length > 0 ? [...new Set(names)] : undefined;
  if (outcome === 'compensated' || outcome === 'failed')
    return { leftInEffect: some(lasting.filter((name) => !stranded.some(({ step }) => step === name))) };
  const usual = outcome === 'completed' && baseline?.outcome === outcome ? baseline.done : [];
  return {
    completedWithout: some(
      usual.filter((step) => steps[step] === null && !lasting.includes(step) && !missing.includes(step)),
    ),
  };
}

/** What the report says of an execution, less its verdict. */
export function trialOf(
  suite: string,
  { engine, journal, workflow, restMs }: Execution,
): Omit<Trial, keyof Verdict> {
  const { plan, outcome, repeated } = journal;
  return {
    id: trialId(suite, plan),
    suite,
    engine,
    outcome,
    faults: plan.faults.map((fault, index) => ({
      kind: fault.kind,
      at: describePlace(fault),
      fired: hasFired(journal, index),
      symptom: entriesOf(journal, 'fault-fired').find((entry) => entry.fault === index)?.symptom,
    })),
    compensations: compensationsOf(journal),
    repeated,
    bypassed: journal.bypassed,
    raced: leftToChance(journal) || undefined,
    ...tolerated(journal),
    plan,
    ...workflow,
    tries: 1,
    durationMs: restMs,
  };
}

/** Runs a plan until it gives a verdict, at most `mostTries` times. After a miss, it gets a worker to itself. */
export async function runTrial(
  context: TrialContext,
  plan: Plan,
  alone: boolean,
  mostTries = TRIES,
): Promise<Tried> {
  const { suite, invariants, engine, network, timings } = context;
  const startedAt = performance.now();
  let inconclusive: Tried | undefined;
  let patient: string[] | undefined;
  let chanceFailures = 0;

  for (let tries = 1; ; tries++) {
    const own = alone || tries > 1 || needsOwnWorker(context, plan);
    const execution = await engine.withWorker(own, (worker) =>
      runOnce(context, worker, plan, { tries: tries - 1, patient }),
    );
    execution.journal.lastTry = tries === TRIES;
    const trial: Trial = {
      ...trialOf(suite.name, execution),
      ...verdictOf(execution.journal, invariants),
      tries,
      durationMs: Math.round(performance.now() - startedAt),
    };
    // A dying Toxiproxy breaks connections that the plan did not, and that must not be laid on the saga.
    if (trial.verdict !== 'passed') await network.check();
    // A retry that overlaps a hanging call may be ruled out by that call's deadline and the real time-out.
    const doubted = execution.cutShort.filter((activity) => !timings.waitedFor.has(activity));
    if (trial.verdict === 'violated' && !patient && doubted.length > 0) {
      [patient, tries] = [doubted, tries - 1];
      continue;
    }
    for (const activity of trial.verdict === 'violated' ? doubted : []) timings.waitedFor.add(activity);
    const failed = trial.verdict === 'passed' && timings.chanceFailures.find(execution.journal);
    timings.chanceFailures.remember(execution.journal);
    if (failed && ++chanceFailures < MOST_CHANCE_FAILURES) {
      tries--;
      continue;
    }
    if (failed) {
      const reason = `${failed.activity} failed by itself in ${chanceFailures} tries, before the fault could follow its effect`;
      return inconclusive ?? { trial: { ...trial, verdict: 'skipped', reason }, execution };
    }
    if (trial.verdict === 'passed' || trial.verdict === 'violated') return { trial, execution };
    if (trial.verdict === 'inconclusive') inconclusive = { trial, execution };
    if (tries === mostTries) return inconclusive ?? { trial, execution };
  }
}
