import { entriesOf, type Journal } from '../core/journal.js';
import type { SuiteCoverage } from '../core/report.js';
import { allUndos } from '../core/steps.js';
import type { Trial } from '../core/trial.js';
import { FAULT_KINDS, faultSwitches } from '../faults/kinds.js';
import type { Invariant } from '../invariants/invariant.js';
import { INVARIANTS, invariantsFor } from '../invariants/invariants.js';
import { atRest } from '../invariants/judge.js';
import { accountOf, roleOf } from '../operations/account.js';
import type { Step } from '../operations/steps.js';
import type { LoadedSuite } from '../suite/read-suite.js';
import { UNSEEN_CHECKS } from './command-limits.js';

export function emptyCoverage(
  { name, source, definition }: LoadedSuite,
  forExperiments: boolean,
): SuiteCoverage {
  const wanted = invariantsFor(definition).map((invariant) => invariant.name);
  const notChecked = INVARIANTS.flatMap(({ name, needs }) => {
    if (wanted.includes(name)) return [];
    if (definition.workerCommand && UNSEEN_CHECKS[name]) return { name, why: UNSEEN_CHECKS[name] };
    if (forExperiments && name === 'recovers')
      return { name, why: 'an experiment measures how many sagas complete instead' };
    if (needs?.every((key) => !definition[key])) return { name, why: `needs ${needs[0]}` };
    return {
      name,
      why: definition.checks?.[name] === false ? 'off in checks' : 'off until checks turns it on',
    };
  });
  return {
    name,
    source,
    steps: definition.steps ?? {},
    reads: definition.reads ?? [],
    lists: {
      harmless: definition.harmless,
      idempotent: definition.idempotent,
      declines: definition.declines,
    },
    standIns: definition.standIns,
    judgedFrom: definition.effects ? 'effects' : 'attempts',
    invariants: {
      checked: [],
      notChecked: [...notChecked, ...wanted.map((name) => ({ name, why: 'no trial is on record' }))],
    },
    faultSwitches: faultSwitches(definition),
    unusedFaultKinds: [],
    compensationsNeverRun: [],
    notes: [],
    levels: [],
  };
}

/** Returns the function that hears of each trial. A check counts once a trial could have failed it. */
export function checkCounter(
  coverage: SuiteCoverage,
  invariants: Invariant[],
): (trial: Trial, journal: Journal) => void {
  const seen = new Set<string>();
  const lacking = new Map(coverage.invariants.notChecked.map(({ name, why }) => [name, why]));
  return ({ verdict, violations }, journal) => {
    for (const { invariant } of violations) seen.add(invariant);
    for (const invariant of verdict === 'inconclusive' ? [] : invariants) {
      for (const [name, evidence] of Object.entries(
        invariant.evidence?.(atRest(journal)) ?? { [invariant.name]: true },
      ))
        if (typeof evidence === 'string') lacking.set(name, evidence);
        else seen.add(name);
    }
    coverage.invariants = {
      checked: invariants.flatMap(({ name }) => (seen.has(name) ? name : [])),
      notChecked: [...lacking].flatMap(([name, why]) => (seen.has(name) ? [] : { name, why })),
    };
  };
}

/** What the clean trials show the search will be blind to. */
export function blindSpots({ definition }: LoadedSuite, journals: Journal[]): string[] {
  const entries = journals.flatMap((journal) => journal.entries);
  const accounts = journals.map(accountOf);
  const steps = accounts.flatMap((account) => [...account.steps.values()]);
  const names = (test: (step: Step) => boolean): string[] => [
    ...new Set(steps.filter(test).map(({ name }) => name)),
  ];
  const [ran, effective] = [
    names(({ operations }) => operations.length > 0),
    names(({ made, undone }) => made.length > 0 || undone),
  ];
  const unused = names(({ name }) => !ran.includes(name));
  const unread = ran.filter((step) => !effective.includes(step));
  const unlisted = names(({ listed }) => !listed);
  const unseen = names(({ basis }) => basis === 'unseen');
  const silent = [...new Set(accounts.flatMap(({ byActivity }) => [...byActivity.keys()]))].filter(
    (activity) =>
      definition.effects &&
      journals.every((journal) => roleOf(journal, activity) === 'other') &&
      !entriesOf({ entries }, 'call').some(({ at }) => at.activity === activity),
  );
  const writers = (definition.reads ?? []).filter((name) =>
    entriesOf({ entries }, 'call').some(
      ({ at, writes, commits }) => at.activity === name && writes && commits,
    ),
  );
  const readings = journals.flatMap(({ events = [] }) => events);
  return [
    entriesOf({ entries }, 'call').length === 0 && 'No call was seen, so no network fault was possible.',
    unlisted.length > 0 && `Not in steps, and judged as steps with no compensation: ${unlisted.join(', ')}.`,
    silent.length > 0 &&
      `In neither steps nor reads, with no call and no row in effects, so taken to change nothing: ${silent.join(', ')}.`,
    unseen.length > 0 &&
      `Made no write that could be read, so judged only by whether they ran: ${unseen.join(', ')}.`,
    unused.length > 0 && `No clean trial came to: ${unused.join(', ')}.`,
    unread.length > 0 && `Ran, but left no effect in any clean trial: ${unread.join(', ')}.`,
    writers.length > 0 && `In reads, so not judged, although they commit changes: ${writers.join(', ')}.`,
    !journals.some(({ outcome }) => outcome === 'completed') && 'No input completes, even with no fault.',
    definition.events && !definition.eventPath && 'With no eventPath, events were judged but not faulted.',
    definition.events &&
      !readings.some(({ state }) => state) &&
      'With no state in events, convergence was not checked.',
    entriesOf({ entries }, 'event').some(({ log }) => log) &&
      'Kafka and Kinesis acknowledge no single event, so event-drop lost only deliveries. They keep a partition in order, so event-reorder let only other partitions overtake.',
    definition.kinesis && "Kinesis was an emulator, with none of AWS's limits or throttling.",
    definition.eventPath && !definition.redrive && 'With no redrive, dead letters were not followed up.',
  ].filter((note) => typeof note === 'string');
}

const LISTED = {
  leftInEffect: 'Left in effect by a saga that did not complete, as they have no compensation',
  completedWithout: 'Missing from a saga that completed, which the suite calls harmless',
  bypassed: 'Left out by a saga whose events came in another order, and not held against it',
};

export function completeCoverage(coverage: SuiteCoverage, trials: Trial[]): void {
  const fired = new Set(
    trials.flatMap(({ faults }) => faults.flatMap(({ kind, fired }) => (fired ? kind : []))),
  );
  const undone = new Set(trials.flatMap(({ compensations }) => compensations));
  coverage.unusedFaultKinds = FAULT_KINDS.flatMap(({ name }) => (fired.has(name) ? [] : name));
  coverage.compensationsNeverRun = allUndos(coverage.steps).filter((undo) => !undone.has(undo));
  for (const [key, title] of Object.entries(LISTED)) {
    const names = [...new Set(trials.flatMap((trial) => trial[key as keyof typeof LISTED] ?? []))].sort();
    if (names.length > 0) coverage.notes.push(`${title}: ${names.join(', ')}.`);
  }
}
