import { entriesOf, type Journal } from '../core/journal.js';
import { suiteInput } from '../core/plan.js';
import { fitBaseline } from '../invariants/other-way.js';
import type { AtRest } from '../suite/suite.js';
import { readEvents } from './events/read-events.js';
import { inferEffects } from './inferred-effects.js';
import { inferOutcome } from './inferred-outcome.js';
import type { LiveTrial } from './live-trial.js';
import { unreadEffects } from './recorded-input.js';
import type { RanSaga } from './run-saga.js';

/** Lets the trial's events arrive, and reads the ledgers. `isSecond`: it ran beside another saga, on the same data. */
export async function readJournal({ trial, rest }: RanSaga, isSecond = false): Promise<Journal> {
  const { id, recorder } = trial;
  const { suite, plan, baselines, timings } = trial.options;
  const { definition } = suite;
  const { steps = {}, reads, harmless, idempotent, deadLetters, intercept, budget = {} } = definition;
  const partners = suite.partnersOf(plan.input);
  const journal: Journal = {
    plan,
    steps,
    reads,
    harmless,
    idempotent,
    deadLetters: suite.loaded.inputs[suiteInput(plan)]!.deadLetters ?? deadLetters,
    limits: intercept ? budget : undefined,
    baseline: baselines.get(plan.input),
    erratic: isSecond ? undefined : timings.erratic(plan.input, recorder.entries),
    partners: partners.length > 0 ? partners : undefined,
    entries: recorder.entries,
    ...(rest ?? { outcome: 'unfinished', left: [] }),
  };
  if (!rest) {
    // What is there twice stays so, however the saga would have ended.
    journal.effects = definition.effects && (await suite.effects(id));
    journal.events = definition.events && (await suite.events(id));
    return journal;
  }

  journal.events = definition.events && (await readEvents(trial));
  Object.assign(journal, definition.effects ? { effects: await suite.effects(id) } : inferEffects(journal));
  const usual = journal.baseline;
  Object.assign(journal, fitBaseline(journal, isSecond));
  if (!definition.outcome && journal.outcome === 'completed') {
    // A saga that has left nothing in effect has not completed, whichever way it went.
    const bypassedAll = journal.bypassed && journal.baseline!.done.length === 0;
    journal.outcome = inferOutcome(bypassedAll ? { ...journal, baseline: usual } : journal);
  }
  const reason = plan.recorded && unreadEffects(journal, baselines.get(plan.recorded.like));
  if (reason) recorder.add({ type: 'disturbed', reason });
  return journal;
}

/** Asks the suite's own invariants of each saga, once all are at rest. */
export async function askOwnInvariants(read: [LiveTrial, Journal][], shared: string): Promise<void> {
  if (read.some(([, { outcome }]) => outcome === 'unfinished')) return;
  const sagas: AtRest<unknown>['sagas'] = read.map(([{ id }, { plan, outcome, effects }]) => ({
    trial: id,
    input: suiteInput(plan),
    outcome,
    effects: effects!,
  }));
  const broken = new Set<string>();
  for (const [index, [{ options, recorder }]] of read.entries()) {
    const messages = entriesOf(recorder, 'message-answered').map(({ at, result }) => ({
      name: at.activity,
      accepted: result === 'accepted',
    }));
    for (const invariant of Object.keys(options.suite.definition.invariants ?? {})) {
      if (broken.has(invariant)) continue;
      const message = await options.suite.violation(invariant, { ...sagas[index]!, shared, sagas, messages });
      if (message === undefined) continue;
      broken.add(invariant);
      recorder.add({ type: 'own-invariant-failed', invariant, message });
    }
  }
}
