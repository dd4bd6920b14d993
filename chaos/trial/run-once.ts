import type { History } from '../core/history.js';
import type { Entry, Journal } from '../core/journal.js';
import { suiteInput, type Plan } from '../core/plan.js';
import type { EngineName, WorkflowLocation } from '../core/trial.js';
import { deferred, poll } from '../core/wait.js';
import type { CallContext } from '../faults/contexts.js';
import { drainAttempts } from './drain.js';
import type { TrialWorker } from './engine.js';
import { readEvents } from './events/read-events.js';
import { inferEffects } from './inferred-effects.js';
import { inferOutcome } from './inferred-outcome.js';
import { Interactor } from './interactor.js';
import { LiveTrial } from './live-trial.js';
import { unreadEffects } from './recorded-input.js';
import { sagaRequest } from './saga-request.js';
import { stuck } from './stuck.js';
import type { Load, TrialContext } from './trial-context.js';

export interface Execution {
  engine: EngineName;
  journal: Journal;
  workflow: WorkflowLocation;
  /** When the saga ended or was parked, from the start of the trial. */
  restMs: number;
  history?: History;
  /** What came of it may depend on how quick the engine is. Only the simulator can tell. */
  raced?: boolean;
  /** The activities whose shortened time-out may have come before a deadline of their own. */
  cutShort: string[];
}

export interface OnceOptions {
  /** How many tries at the plan have missed. */
  tries?: number;
  load?: Load;
  patient?: string[];
  /** Is given the trial before its saga starts. */
  watch?: (trial: LiveTrial) => void;
}

/** Lets the trial's events arrive, reads the ledgers, and asks the suite's own invariants. */
async function readWorld(trial: LiveTrial, journal: Journal): Promise<void> {
  const { suite } = trial.options;
  const { definition } = suite;
  journal.events = definition.events && (await readEvents(trial));
  Object.assign(
    journal,
    definition.effects ? { effects: await suite.effects(trial.id) } : inferEffects(journal),
  );

  const atRest = { trial: trial.id, outcome: journal.outcome, effects: journal.effects! };
  for (const invariant of Object.keys(definition.invariants ?? {})) {
    const message = await suite.violation(invariant, atRest);
    if (message !== undefined) trial.recorder.add({ type: 'own-invariant-failed', invariant, message });
  }
}

/** One execution of the saga under a plan: start, wait, heal, drain, read. */
export async function runOnce(
  context: TrialContext,
  worker: TrialWorker,
  plan: Plan,
  { tries = 0, load, patient, watch }: OnceOptions = {},
): Promise<Execution> {
  const { suite, baselines, timings, path, fail } = context;
  function companion(): ReturnType<CallContext['companion']> {
    const delivered = deferred<unknown>();
    const isAccepted = (entry: Entry): boolean =>
      entry.type === 'event-answered' && entry.result === 'accepted';
    const done = runOnce(
      context,
      worker,
      { ...plan, faults: [] },
      { watch: ({ recorder }) => delivered.resolve(recorder.next(isAccepted)) },
    );
    return { delivered: delivered.promise, done: done.catch(fail) };
  }
  const trial = new LiveTrial({ ...context, plan, worker, load, patient, companion });
  const { id, saga, recorder } = trial;
  watch?.(trial);

  await saga.start(await sagaRequest(id, trial.options, tries));
  let closedMs: number | undefined;
  void saga.closed.then(() => (closedMs = recorder.ms));
  const interactor = new Interactor(suite, saga.handle);
  const rest = await saga.awaitRest({ mayPassTime: () => interactor.isWaiting(), stuck: () => stuck(trial) });
  const restMs = closedMs ?? recorder.ms;
  interactor.stop();
  if (interactor.error && plan.faults.length === 0 && rest?.outcome !== 'compensated')
    throw suite.error('interact failed in a trial with no fault', interactor.error);

  const { cutShort } = trial;
  trial.injector.heal();
  await drainAttempts(trial, !rest);
  await trial.finish();

  const { steps, reads, harmless, idempotent, deadLetters, intercept, budget = {} } = suite.definition;
  const journal: Journal = {
    plan,
    steps,
    reads,
    harmless,
    idempotent,
    deadLetters: suite.loaded.inputs[suiteInput(plan)]!.deadLetters ?? deadLetters,
    limits: intercept ? budget : undefined,
    baseline: baselines.get(plan.input),
    erratic: timings.erratic(plan.input, recorder.entries),
    entries: recorder.entries,
    ...(rest ?? { outcome: 'unfinished', left: [] }),
  };
  if (!suite.definition.outcome && journal.outcome === 'completed') journal.outcome = inferOutcome(journal);
  if (rest) await readWorld(trial, journal);
  else {
    // What is there twice stays so, however the saga would have ended.
    journal.effects = suite.definition.effects && (await suite.effects(id));
    journal.events = suite.definition.events && (await suite.events(id));
  }
  const reason = plan.recorded && rest && unreadEffects(journal, baselines.get(plan.recorded.like));
  if (reason) recorder.add({ type: 'disturbed', reason });
  path?.trials.delete(id);
  // Even a trial that cannot be judged must not leave the path broken for the next.
  await poll(suite.patienceMs, () => !trial.events?.working);
  return { engine: context.engine.name, journal, restMs, cutShort, ...(await saga.close(rest)) };
}
