// Gives each operation its effects, from the best source there is.
import { groupBy } from '../core/group-by.js';
import { entriesOf, perJournal, type Journal } from '../core/journal.js';
import { activitiesIn, allUndos, undoneBy, undosOf } from '../core/steps.js';
import {
  attemptsOf,
  callsOf,
  effectsOf,
  isNamed,
  type Attempt,
  type Call,
  type Effect,
  type Operation,
} from './operation.js';
import { storeEffects } from './store-effects.js';
import { mayWrite, wireEffects } from './wire-effects.js';

/** A saga on the library keeps its own record there, which is no effect on the world. */
export function keepsSagaRecord(operations: Operation[]): boolean {
  return callsOf(operations).some(({ at }) => at.call!.endsWith(' saga_chaos.sagas'));
}

/** Each run of the code may have had an effect. Only the first that came to a good end is taken to have had one. */
function unseenEffects({ activity, attempts, args }: Operation, thing = activity): Effect[] {
  const neverBegan = ({ ran, faults }: Attempt): boolean =>
    !ran && faults.some(({ side }) => side === 'before');
  const runs = attempts.flatMap((attempt) =>
    neverBegan(attempt) ? [] : Array<Attempt>(attempt.ran?.runs ?? 1).fill(attempt),
  );
  const first = runs.findIndex(({ ran }) => ran?.result === 'ok');
  return runs.flatMap(({ at, ran, place }, index) => {
    // An activity that polls fails until it can do its work.
    if (index < first && ran && !runs[index]!.faults.length) return [];
    const doubt = index === first ? undefined : first < 0 && index === 0 ? 'unseen' : 'repeat';
    return { thing, basis: 'unseen', at, place: ran?.place ?? place, content: args, doubt };
  });
}

/** Those of its runs that changed a file or started a process. */
function localEffects(operation: Operation): Effect[] {
  const attempts = operation.attempts.flatMap(({ ran, ...attempt }) =>
    ran?.changedLocally ? { ...attempt, ran: { ...ran, runs: ran.changedLocally } } : [],
  );
  return unseenEffects({ ...operation, attempts });
}

/** A server that keeps its data in a store has done only what that store shows. */
function isInStore(call: Call, stored: Set<string>): boolean {
  return call.sent.logged === true || stored.has(call.at.call!);
}

const completesBatch = perJournal((journal) =>
  entriesOf(journal, 'exchange').some(({ batch }) => batch === 'rest' || batch === 'whole'),
);

function observe(journal: Journal, own: Operation[], undoneAt: number[], listed: boolean): void {
  const usual = journal.baseline?.things?.[own[0]!.activity];
  for (const [operation, effect] of storeEffects(own, undoneAt)) operation.effects.push(effect);

  const stored = new Set([
    ...attemptsOf(own).flatMap(({ commits }) => commits.flatMap(({ at }) => at.call ?? [])),
    ...Object.values(usual ?? {}).flatMap(({ basis, call }) => (basis === 'store' && call) || []),
  ]);
  const calls = own.flatMap((operation) =>
    callsOf([operation]).flatMap((call): [Call, Operation][] =>
      isInStore(call, stored) ? [] : [[call, operation]],
    ),
  );
  const batchCompleted = completesBatch(journal);
  const effects = wireEffects(calls, { usual, undoneAt, listed, batchCompleted });
  for (const [call, operation] of calls) if (effects.has(call)) operation.effects.push(effects.get(call)!);

  for (const operation of own) {
    for (const [proxy] of groupBy(
      callsOf([operation]).filter(({ sent }) => sent.protocol === 'tcp'),
      ({ at }) => at.call!,
    ))
      operation.effects.push(...unseenEffects(operation, proxy));
    operation.effects.sort((a, b) => a.place - b.place);
  }
}

/** Whether its writes can be seen, here or in the clean trial. */
function isSeen({ baseline }: Journal, own: Operation[]): boolean {
  return (
    effectsOf(own).length > 0 ||
    callsOf(own).some(mayWrite) ||
    Object.values(baseline?.things?.[own[0]!.activity] ?? {}).some(({ basis }) => basis !== 'unseen')
  );
}

/** Whether the suite's ledger has the say on an activity. */
export function isInLedger({ effects, steps, baseline }: Journal, activity: string): boolean {
  if (!effects) return false;
  const hasRows = effects.some(({ step }) => step === activity);
  const usuallyHas = baseline?.done.includes(activity) === true && !baseline.things?.[activity];
  return hasRows || usuallyHas || activitiesIn(steps).includes(activity);
}

/** Fills in the effects that the harness itself observed. Those of a ledger's activities only place its rows. */
export function addEffects(journal: Journal, byActivity: Map<string, Operation[]>): void {
  const { steps, reads = [] } = journal;
  const listed = new Set(activitiesIn(steps));
  const judged = [...byActivity].filter(
    ([activity, own]) => listed.has(activity) || !(reads.includes(activity) || keepsSagaRecord(own)),
  );
  for (const [activity, own] of judged) {
    const undos = undosOf(steps, activity).flatMap((undo) => byActivity.get(undo) ?? []);
    observe(
      journal,
      own,
      undos.map(({ place }) => place).sort((a, b) => a - b),
      listed.has(activity),
    );
  }

  const seen = new Set(judged.flatMap(([activity, own]) => (isSeen(journal, own) ? activity : [])));
  for (const [activity, own] of judged.filter(([activity]) => !seen.has(activity))) {
    // A compensation that writes nothing cannot have undone a write.
    const undoesSeen = undoneBy(steps, activity).some((step) => seen.has(step));
    const undoesUnseen = undoneBy(steps, activity).some((step) => !seen.has(step) && byActivity.has(step));
    // A ledger is the suite's word on what lies outside the calls. An activity that has calls is judged by those.
    const isSilent = !journal.effects && callsOf(own).length === 0 && !madeCalls(journal, activity);
    if (listed.has(activity) ? undoesUnseen || !undoesSeen : isSilent)
      for (const operation of own) operation.effects = unseenEffects(operation);
    else if (!listed.has(activity) && !journal.effects)
      for (const operation of own) operation.effects = localEffects(operation);
  }

  // A step's writes say whether it was done and undone. They do not say whether the rest of its work may be repeated.
  const writers = judged.filter(([activity]) => seen.has(activity) && !allUndos(steps).includes(activity));
  for (const operation of journal.effects ? [] : writers.flatMap(([, own]) => own)) {
    const effects = localEffects(operation);
    if (effects.length > 1 && !isNamed(journal.idempotent, effects[0]!)) operation.effects.push(...effects);
  }
}

function madeCalls({ baseline }: Journal, activity: string): boolean {
  return Object.keys(baseline?.calls ?? {}).some((name) => name.startsWith(`${activity} `));
}
