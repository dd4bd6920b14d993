import { compensationsOf, entriesOn, hasFired, type Journal } from '../core/journal.js';
import { describePlace, trialId, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { uniqueIfAny } from '../core/unique.js';
import { brokeNothing, isDecided, type Verdict } from '../core/verdict.js';
import { hitsWorker } from '../faults/kinds.js';
import { endStateOf } from '../invariants/end-state.js';
import { noLeak } from '../invariants/no-leak.js';
import { verdictOf } from '../invariants/verdict.js';
import { accountOf } from '../operations/account.js';
import { leftToChance } from '../operations/other-way.js';
import { runOnce, type Execution } from './run-once.js';
import type { TrialContext } from './trial-context.js';

export interface Tried {
  trial: Trial;
  execution: Execution;
}

const TRIES = 3;
/** What happens by chance one time in three does so this often in a row for one plan in 6,561. */
const BEYOND_CHANCE = 8;

/** Traffic to a declared proxy, or on a connection that is read on the wire, can be told from another trial's only by keeping trials apart. */
export function needsOwnWorker({ suite, timings, engine, data }: TrialContext, plan: Plan): boolean {
  if (data?.onCopies) return true;
  if (Object.keys(suite.world.proxies ?? {}).length > 0 || timings.sharesConnections) return true;
  // The simulator confines a fault on the worker to one trial.
  return engine.name === 'temporal' && hitsWorker(plan);
}

/** What the summary lists, although no invariant holds it against the saga. */
function tolerated(journal: Journal): Pick<Trial, 'leftInEffect' | 'completedWithout' | 'bypassed'> {
  const { outcome, baseline, bypassed } = accountOf(journal);
  const { lasting, stranded } = endStateOf(journal);
  const left = lasting.flatMap((step) => (stranded.some((each) => each.step === step) ? [] : step.name));
  const usual = outcome === 'completed' && baseline?.outcome === outcome ? baseline.done : [];
  return {
    bypassed: uniqueIfAny(bypassed),
    leftInEffect: uniqueIfAny(outcome === 'compensated' || outcome === 'failed' ? left : []),
    completedWithout: uniqueIfAny(
      usual.filter((step) => journal.harmless?.includes(step) && !left.includes(step)),
    ),
  };
}

/** What the report says of an execution, less its verdict. */
export function trialOf(
  suite: string,
  { engine, journal, workflow, restMs }: Execution,
): Omit<Trial, keyof Verdict> {
  const { plan } = journal;
  return {
    id: trialId(suite, plan),
    suite,
    engine,
    outcome: accountOf(journal).outcome,
    faults: plan.faults.map((fault, index) => ({
      kind: fault.kind,
      at: describePlace(fault),
      fired: hasFired(journal, index),
      symptom: entriesOn(journal, 'fault-fired', index)[0]?.symptom,
    })),
    compensations: compensationsOf(journal),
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
  let inARow = 0;

  await context.data?.learn(context);
  for (let tries = 1; ; tries++) {
    const own = alone || tries > 1 || needsOwnWorker(context, plan);
    const execution = await engine.withWorker(own, (worker) =>
      runOnce(context, worker, plan, { tries: tries - 1, patient }),
    );
    const trial: Trial = {
      ...trialOf(suite.name, execution),
      ...verdictOf(execution.journal, invariants),
      tries,
      durationMs: Math.round(performance.now() - startedAt),
    };
    // A dying Toxiproxy breaks connections that the plan did not, and that must not be laid on the saga.
    if (!brokeNothing(trial)) await network.check();
    const roots = trial.violations.filter(({ followsFrom }) => !followsFrom);
    // A statement has had its time before it counts as a leak.
    const onlyLeaks = roots.every(({ invariant }) => invariant === noLeak.name);
    // A retry that overlaps a hanging call may be ruled out by that call's deadline and the real time-out.
    const doubted = execution.cutShort.filter(
      (activity) => !timings.waitedFor.has(activity) && !(onlyLeaks && timings.endless.has(activity)),
    );
    if (trial.verdict === 'violated' && !patient && doubted.length > 0) {
      [patient, tries] = [doubted, tries - 1];
      continue;
    }
    for (const activity of trial.verdict === 'violated' ? doubted : []) timings.waitedFor.add(activity);
    if (roots.length > 0 && roots.every(({ mayBeChance }) => mayBeChance)) {
      const cause = `${roots[0]!.invariant}/${roots[0]!.cause}`;
      if (++inARow === BEYOND_CHANCE) timings.recurring.add(cause);
      if (!timings.recurring.has(cause)) {
        tries--;
        continue;
      }
    }
    if (isDecided(trial)) return { trial, execution };
    if (trial.verdict === 'inconclusive') inconclusive = { trial, execution };
    if (tries === mostTries) return inconclusive ?? { trial, execution };
  }
}
