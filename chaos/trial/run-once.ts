import type { History } from '../core/history.js';
import type { Entry, Journal } from '../core/journal.js';
import { secondPlan, type Plan } from '../core/plan.js';
import type { EngineName, WorkflowLocation } from '../core/trial.js';
import { deferred, poll } from '../core/wait.js';
import type { CallContext } from '../faults/contexts.js';
import { sharedId } from '../suite/running-suite.js';
import type { Saga, TrialWorker } from './engine.js';
import { LiveTrial, type TrialOptions } from './live-trial.js';
import { askOwnInvariants, readJournal } from './read-journal.js';
import { runSaga, type RanSaga } from './run-saga.js';
import { sagaRequest } from './saga-request.js';
import type { StartedSaga } from './stores/fresh-data.js';
import { interleave } from './timing/interleave.js';
import type { Load, TrialContext } from './trial-context.js';
import { newTrialId } from './trial-id.js';

export interface Execution {
  engine: EngineName;
  journal: Journal;
  workflow: WorkflowLocation;
  /** When the saga ended or was parked, from the start of the trial. */
  restMs: number;
  history?: History;
  /** What came of it may depend on how quick the engine is. Only the simulator can tell. */
  raced?: boolean;
  /** An attempt's own timers were moved on. */
  skippedWaits?: boolean;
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

function startCompanion(
  context: TrialContext,
  worker: TrialWorker,
  plan: Plan,
): ReturnType<CallContext['companion']> {
  const delivered = deferred<unknown>();
  // It would use up the trial's own data, so nothing overtakes the trial.
  if (context.data?.applies) return { delivered: delivered.promise, done: Promise.resolve() };
  const isAccepted = (entry: Entry): boolean =>
    entry.type === 'event-answered' && entry.result === 'accepted';
  const done = runOnce(
    context,
    worker,
    { ...plan, faults: [] },
    { watch: ({ recorder }) => delivered.resolve(recorder.next(isAccepted)) },
  );
  return { delivered: delivered.promise, done: done.catch(context.fail) };
}

async function close({ trial, rest }: RanSaga): ReturnType<Saga['close']> {
  const { path, suite } = trial.options;
  path?.trials.delete(trial.id);
  // Even a trial that cannot be judged must not leave the path broken for the next.
  await poll(suite.patienceMs, () => !trial.events?.working);
  return trial.saga.close(rest);
}

/** One execution of the saga under a plan, with any second saga that the plan runs beside it. */
export async function runOnce(
  context: TrialContext,
  worker: TrialWorker,
  plan: Plan,
  options: OnceOptions = {},
): Promise<Execution> {
  async function run(own: TrialContext, sagas: StartedSaga[] = []): Promise<Execution> {
    const ids: [string, string] = [newTrialId(), newTrialId()];
    try {
      return await execute(own, worker, plan, ids, sagas, options);
    } finally {
      for (const id of ids) own.stores?.forget(id);
    }
  }
  const { data } = context;
  await data?.learn(context);
  return data?.applies ? data.use(context, worker, run) : run(context);
}

async function execute(
  context: TrialContext,
  worker: TrialWorker,
  plan: Plan,
  [id, secondId]: [string, string],
  sagas: StartedSaga[],
  { tries = 0, load, patient, watch }: OnceOptions,
): Promise<Execution> {
  const { suite, engine, stores } = context;
  let runningSecond: Promise<RanSaga> | undefined;
  const options: TrialOptions = {
    ...{ ...context, id, plan, worker, load, patient },
    // A second saga shares these, as it would the real services.
    standInAt: context.standIns?.forTrial(id),
    companion: () => startCompanion(context, worker, plan),
    runSecondSaga(attempt, fault) {
      const other = new LiveTrial(secondOptions!);
      sagas.push(other);
      return interleave(trial, attempt, fault, other, () => (runningSecond = runSaga(other, secondRequest!)));
    },
  };
  const shared = sharedId(options.id);
  const beside = secondPlan(plan);
  const secondOptions: TrialOptions | undefined = beside && {
    ...options,
    id: secondId,
    plan: beside,
    isSecond: true,
  };
  // Both inputs are made before either saga starts, as each may set up the data that they share.
  const requestOf: typeof sagaRequest = (...given) =>
    stores?.prepare(given[0], () => sagaRequest(...given)) ?? sagaRequest(...given);
  const request = await requestOf(id, options, tries);
  const secondRequest = secondOptions && (await requestOf(secondId, secondOptions, 0, shared));
  const trial: LiveTrial = new LiveTrial(options);
  sagas.push(trial);
  watch?.(trial);

  const first = await runSaga(trial, request);
  if (first.error && plan.faults.length === 0 && first.rest?.outcome !== 'compensated')
    throw suite.error('interact failed in a trial with no fault', first.error);
  const second = await runningSecond;

  const journal = await readJournal(first);
  const read: [LiveTrial, Journal][] = [[trial, journal]];
  if (second) read.push([second.trial, (journal.second = await readJournal(second))]);
  await askOwnInvariants(read, shared);

  const closed = await close(first);
  const other = second && (await close(second));
  return {
    ...{ engine: engine.name, journal, restMs: first.restMs, cutShort: first.cutShort, ...closed },
    raced: other?.raced || closed.raced,
    skippedWaits: other?.skippedWaits || closed.skippedWaits,
  };
}
