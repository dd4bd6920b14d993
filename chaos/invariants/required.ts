// What a saga that completes has to leave: what its clean trial left, unless the workflow chose another way.
import type { Journal } from '../core/journal.js';
import { accountOf } from '../operations/account.js';
import { boundsOf, lastAttempt, ranInCrowd, ranWell, isNamed, type Effect } from '../operations/operation.js';
import { byThing, type Step } from '../operations/steps.js';

export interface Shortfall {
  step: Step;
  /** On every reading of the bounds. */
  sure: boolean;
  /** The things that it lacks, unless a ledger has the say. */
  things: string[];
  /** How many of its effects stand, and how many should. */
  has: number;
  needs: number;
}

export const stands = ({ standing }: Step): boolean => boundsOf(standing).least > 0;

/** For each thing that the step changes, how often it has to. */
function demands(
  journal: Journal,
  { name, basis, listed, operations }: Step,
): [thing: string | undefined, count: number][] {
  const { baseline, outcome } = accountOf(journal);
  const { plan, second, isSecond, harmless, idempotent } = journal;
  if (baseline?.outcome !== 'completed') {
    // An input need not take every step. One that wrote nothing may have had nothing to do.
    const isDue = outcome !== 'completed' || (basis === 'ledger' && operations.some(ranWell));
    return listed && isDue ? [[undefined, 1]] : [];
  }
  if (baseline.undone?.includes(name)) return [];
  const count = baseline.done.filter((each) => each === name).length;
  const things = Object.entries(baseline.things?.[name] ?? {});
  if (basis === 'ledger' || things.length === 0) return count > 0 ? [[undefined, count]] : [];

  // Clean trials are what shows how much may vary.
  if (plan.faults.length === 0 && !isSecond && outcome === 'completed') return [];
  const all = things.flatMap(([thing, { least, call }]): [string, number][] => {
    const effect = { thing, at: { activity: '', occurrence: 1, attempt: 1, call } };
    if (least === 0 || isNamed(harmless, effect)) return [];
    return [[thing, isNamed(idempotent, effect) ? 1 : least]];
  });
  // Beside another saga, it may update a row that it would have inserted.
  return (second ?? isSecond) && all.length > 0 ? [[undefined, 1]] : all;
}

export function shortfallOf(journal: Journal, step: Step): Shortfall | undefined {
  if (journal.harmless?.includes(step.name)) return undefined;
  if (step.basis !== 'ledger' && step.operations.some(ranInCrowd) && !step.undone) return undefined;
  const standing = byThing(step.standing);
  const counts = demands(journal, step).map(([thing, needs]) => {
    const effects: Effect[] = thing === undefined ? step.standing : (standing.get(thing) ?? []);
    return { thing, needs, ...boundsOf(effects.filter(({ partial }) => !partial)) };
  });
  const short = counts.filter(({ least, needs }) => least < needs);
  if (short.length === 0) return undefined;
  return {
    step,
    sure: short.some(({ most, needs }) => most < needs),
    things: short.flatMap(({ thing }) => thing ?? []),
    has: counts.reduce((sum, { least, needs }) => sum + Math.min(least, needs), 0),
    needs: counts.reduce((sum, { needs }) => sum + needs, 0),
  };
}

/** Whether the workflow may have heard that the step failed. One that met a fault may have said so in its result. */
function mayHaveFailed({ operations, standing }: Step): boolean {
  const last = operations.at(-1);
  return last
    ? last.workflowSaw !== 'value' || lastAttempt(last).faults.some(({ at }) => at.call)
    : standing.length === 0;
}

/** The steps that the clean trial undoes although it completes, such as a lock, and that this one kept. */
export function keptSteps(journal: Journal): Step[] {
  const { steps, baseline, outcome } = accountOf(journal);
  return [...steps.values()].filter(
    (step) => outcome === 'completed' && baseline?.undone?.includes(step.name) && stands(step),
  );
}

/** The steps in effect that the clean trial did not take. */
export function newSteps(journal: Journal): Step[] {
  const { steps, baseline } = accountOf(journal);
  if (baseline?.outcome !== 'completed') return [];
  return [...steps.values()].filter(
    (step) => stands(step) && !baseline.done.includes(step.name) && !baseline.things?.[step.name],
  );
}

export const followsFrom = ({ operations }: Step, earlier: string): boolean =>
  operations.some(({ follows }) => follows.includes(earlier));

/** Each new step with a compensation stands in for one usual step that failed. */
export function fallbacksIn(journal: Journal): { step: Step; fallback: Step }[] {
  const { steps, baseline, outcome } = accountOf(journal);
  if (outcome !== 'completed') return [];
  const fallbacks = newSteps(journal).filter(({ undos }) => undos.length > 0);
  const failed = [...steps.values()].filter(
    (step) =>
      baseline?.done.includes(step.name) &&
      mayHaveFailed(step) &&
      (step.undos.length > 0 || (journal.harmless && !journal.harmless.includes(step.name))),
  );
  return failed.slice(0, fallbacks.length).map((step, index) => ({
    step,
    fallback: fallbacks.find((each) => followsFrom(each, step.name)) ?? fallbacks[index]!,
  }));
}
