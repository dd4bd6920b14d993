import { entriesOf, hasFired, type Journal } from '../core/journal.js';
import { suiteInput } from '../core/plan.js';
import { accountOf } from '../operations/account.js';
import { rowsOf } from '../operations/rows.js';
import { callLists } from '../suite/call-lists.js';
import type { AtRest } from '../suite/suite.js';
import { readEvents } from './events/read-events.js';
import type { LiveTrial } from './live-trial.js';
import { unreadEffects } from './recorded-input.js';
import type { RanSaga } from './run-saga.js';

/** Lets the trial's events arrive, and reads the ledgers. */
export async function readJournal({ trial, rest }: RanSaga): Promise<Journal> {
  const { id, recorder } = trial;
  const { suite, plan, baselines, secrets, isSecond } = trial.options;
  const { definition } = suite;
  const { steps = {}, usesUp, pointOfNoReturn, declines, reads, intercept, budget = {} } = definition;
  const { harmless, idempotent } = callLists(definition, secrets);
  const partners = suite.partnersOf(plan.input);
  // What is there twice stays so, however the saga would have ended.
  const events = definition.events && (await (rest ? readEvents(trial) : suite.events(id)));
  const journal: Journal = {
    ...{ plan, steps, usesUp, pointOfNoReturn, declines, reads, harmless, idempotent, events },
    allOrNothing: definition.allOrNothing,
    deadLetters: suite.loaded.inputs[suiteInput(plan)]!.deadLetters ?? definition.deadLetters,
    limits: intercept ? budget : undefined,
    baseline: baselines.get(plan.input),
    partners: partners.length > 0 ? partners : undefined,
    changes: definition.changes && Object.keys(definition.changes),
    isSecond,
    unclaimed: !definition.outcome || rest?.open ? true : undefined,
    entries: recorder.entries,
    ...(rest ?? { outcome: 'unfinished', left: [] }),
    effects: definition.effects && (await suite.effects(id)),
  };
  const reason = rest && plan.recorded && unreadEffects(journal, baselines.get(plan.recorded.like));
  if (reason) recorder.add({ type: 'disturbed', reason });
  return journal;
}

function changesIn(journal: Journal): AtRest<unknown>['changes'] {
  const { faults, operations } = accountOf(journal);
  return faults
    .filter(({ kind, index }) => kind === 'world-change' && hasFired(journal, index))
    .map(({ mode, place }) => {
      const since = operations.filter(({ attempts }) =>
        attempts.every(({ ran }) => !ran || ran.place > place),
      );
      return { name: mode!, before: since.map(({ activity }) => activity) };
    });
}

/** Asks the suite's own invariants of each saga, once all are at rest. */
export async function askOwnInvariants(read: [LiveTrial, Journal][], shared: string): Promise<void> {
  if (read.some(([, { outcome }]) => outcome === 'unfinished')) return;
  const sagas: AtRest<unknown>['sagas'] = read.map(([{ id }, journal]) => ({
    trial: id,
    input: suiteInput(journal.plan),
    outcome: accountOf(journal).outcome,
    effects: journal.effects ?? rowsOf(journal),
  }));
  const changes = changesIn(read[0]![1]);
  const broken = new Set<string>();
  for (const [index, [{ options, recorder }]] of read.entries()) {
    const messages = entriesOf(recorder, 'message-answered').map(({ at, result }) => ({
      name: at.activity,
      accepted: result === 'accepted',
    }));
    for (const invariant of Object.keys(options.suite.definition.invariants ?? {})) {
      if (broken.has(invariant)) continue;
      const message = await options.suite.violation(invariant, {
        ...sagas[index]!,
        shared,
        sagas,
        messages,
        changes,
      });
      if (message === undefined) continue;
      broken.add(invariant);
      recorder.add({ type: 'own-invariant-failed', invariant, message });
    }
  }
}
