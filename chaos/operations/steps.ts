// What became of each step's effects.
import { byOperation, tally } from '../core/effects.js';
import { groupBy } from '../core/group-by.js';
import type { Journal } from '../core/journal.js';
import { undosOf } from '../core/steps.js';
import { effectsOf, isNamed, type Basis, type Effect, type Operation } from './operation.js';
import { undoneEffects } from './undoing.js';

export interface Step {
  name: string;
  /** Whether the suite's `steps` has it. */
  listed: boolean;
  undos: string[];
  basis: Basis;
  operations: Operation[];
  /** Less those that the suite calls harmless. A ledger's rows with one `operation` are one effect. */
  made: Effect[];
  /** Those that were neither undone nor used up. */
  standing: Effect[];
  undone: boolean;
  /** A compensation put back what the step had not taken. */
  overdrawn: boolean;
  /** It had an effect after its compensation had run. */
  late: boolean;
  /** An unseen compensation of its returned something else than in its other runs. */
  oddResult?: boolean;
}

export function ledgerStep({ steps, effects = [] }: Journal, name: string, operations: Operation[]): Step {
  const rows = effects.filter(({ step }) => step === name);
  const units = byOperation(rows).map((own) => ({ ...tally(own), detail: own[0]!.operation }));
  const at = operations[0]?.at ?? { activity: name, occurrence: 1, attempt: 1 };
  const effectOf = ({ detail }: { detail?: string }): Effect => ({
    thing: name,
    basis: 'ledger',
    at,
    place: 0,
    detail,
  });
  const gone = new Set<string | undefined>();
  let late = false;
  for (const { type, operation } of rows) {
    if (type !== 'done') gone.add(operation);
    // A compensation's row with no operation is for all of them.
    else late ||= gone.has(operation) || gone.has(undefined);
  }
  return {
    ...{ name, operations, listed: Object.hasOwn(steps, name), undos: undosOf(steps, name), basis: 'ledger' },
    made: units.filter(({ done }) => done > 0).map(effectOf),
    standing: units.filter(({ done, undone }) => done > undone).map(effectOf),
    undone: units.some(({ undone }) => undone > 0),
    overdrawn: units.some(({ done, undone }) => done === 0 && undone > 0),
    late,
  };
}

export function observedStep(
  journal: Journal,
  name: string,
  byActivity: Map<string, Operation[]>,
  ranAgain: boolean,
): Step {
  const { steps, baseline, harmless } = journal;
  const operations = byActivity.get(name) ?? [];
  const undos = undosOf(steps, name);
  const all = effectsOf(operations);
  const made = all.filter(
    (effect) =>
      !isNamed(
        harmless?.filter((each) => each !== name),
        effect,
      ),
  );
  const undoing = undos.flatMap((undo) => byActivity.get(undo) ?? []).sort((a, b) => a.place - b.place);
  const { undone, ...rest } = undoneEffects(journal, { name, operations, made, undoing, ranAgain });
  const bases = [...all, ...Object.values(baseline?.things?.[name] ?? {})].map(({ basis }) => basis);
  return {
    ...{ name, operations, undos, made, listed: Object.hasOwn(steps, name), ...rest },
    basis:
      (['store', 'wire', 'stand-in', 'unseen'] as const).find((basis) => bases.includes(basis)) ?? 'wire',
    standing: made.flatMap((effect) => {
      const doubt = undone.get(effect);
      return doubt === true ? [] : doubt ? { ...effect, doubt } : effect;
    }),
    undone: [...undone.values()].includes(true),
  };
}

export const byThing = (effects: Effect[]): Map<string, [Effect, ...Effect[]]> =>
  groupBy(effects, ({ thing }) => thing);
