import { entriesOf, type Journal } from '../core/journal.js';
import type { SuiteCoverage } from '../core/report.js';
import type { Trial } from '../core/trial.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import { INVARIANTS, invariantsFor } from '../invariants/invariants.js';
import type { LoadedSuite } from '../suite/read-suite.js';

export function emptyCoverage({ name, source, definition }: LoadedSuite): SuiteCoverage {
  const checked = invariantsFor(definition).map((invariant) => invariant.name);
  const notChecked = INVARIANTS.flatMap(({ name, needs }) => {
    if (checked.includes(name)) return [];
    return { name, why: needs?.every((key) => !definition[key]) ? `needs ${needs[0]}` : 'off in checks' };
  });
  return {
    name,
    source,
    steps: definition.steps,
    reads: definition.reads ?? [],
    judgedFrom: definition.effects ? 'effects' : 'attempts',
    invariants: { checked, notChecked },
    unusedFaultKinds: [],
    compensationsNeverRun: [],
    notes: [],
    levels: [],
  };
}

/** What the clean trials show the search will be blind to. */
export function blindSpots({ definition }: LoadedSuite, journals: Journal[]): string[] {
  const entries = journals.flatMap((journal) => journal.entries);
  const declared = [...Object.entries(definition.steps).flat(), ...(definition.reads ?? [])];
  const ran = new Set(entriesOf({ entries }, 'attempt-started').map(({ at }) => at.activity));
  const undeclared = [...ran].filter((activity) => !declared.includes(activity));
  const looped = Object.keys(definition.steps).filter((step) =>
    entriesOf({ entries }, 'attempt-started').some(({ at }) => at.activity === step && at.occurrence > 1),
  );
  const unused = Object.keys(definition.steps).filter((step) => !ran.has(step));
  return [
    entriesOf({ entries }, 'call').length === 0 && 'No call was seen, so no network fault was possible.',
    undeclared.length > 0 &&
      `In neither steps nor reads, so faulted but not judged: ${undeclared.join(', ')}.`,
    unused.length > 0 && `No clean trial came to: ${unused.join(', ')}.`,
    !journals.some(({ outcome }) => outcome === 'completed') && 'No input completes, even with no fault.',
    !definition.effects &&
      looped.length > 0 &&
      `With no effects to read, one compensation counts for every run of: ${looped.join(', ')}.`,
  ].filter((note) => note !== false);
}

/** Takes `ordered` off the checked list if the clean trials give it nothing to read. Returns notes likewise. */
export function eventBlindSpots(
  { definition }: LoadedSuite,
  journals: Journal[],
  { invariants }: SuiteCoverage,
): string[] {
  if (!definition.events) return [];
  const readings = journals.flatMap(({ events = [] }) => events);
  const sequenced = readings.some(({ sequences }) => sequences?.some(({ length }) => length > 1));
  if (!sequenced && invariants.checked.includes('ordered')) {
    invariants.checked = invariants.checked.filter((name) => name !== 'ordered');
    invariants.notChecked.push({ name: 'ordered', why: 'needs sequences of two events or more' });
  }
  return [
    !definition.effects && 'With no effects, once was checked for events only.',
    !definition.eventPath && 'With no eventPath, events were judged but not faulted.',
    !readings.some(({ state }) => state) && 'With no state in events, convergence was not checked.',
    definition.eventPath && !definition.redrive && 'With no redrive, dead letters were not followed up.',
  ].filter((note) => typeof note === 'string');
}

export function completeCoverage(coverage: SuiteCoverage, trials: Trial[]): void {
  const fired = new Set(
    trials.flatMap(({ faults }) => faults.flatMap(({ kind, fired }) => (fired ? kind : []))),
  );
  const undone = new Set(trials.flatMap(({ compensations }) => compensations));
  const repeated = [...new Set(trials.flatMap(({ repeated = [] }) => repeated))].sort();
  coverage.unusedFaultKinds = FAULT_KINDS.flatMap(({ name }) => (fired.has(name) ? [] : name));
  coverage.compensationsNeverRun = [...new Set(Object.values(coverage.steps))].flatMap((undo) =>
    undo === null || undone.has(undo) ? [] : undo,
  );
  if (repeated.length > 0)
    coverage.notes.push(
      `Ran more than once, which is safe only if they are idempotent: ${repeated.join(', ')}.`,
    );
}
