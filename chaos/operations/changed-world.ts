// A saga that meets a change in the outside world may rightly find that a step has nothing left to do.
import type { Baseline } from '../core/baseline.js';
import type { Journal } from '../core/journal.js';
import { metFault, type Strike } from './operation.js';
import type { Step } from './steps.js';

/**
 * Takes out of the baseline the steps that the saga left out after the change, or that it ran to less effect. A saga
 * that stopped short has to have undone what it could, so nothing is taken out for one that has not.
 */
export function fitToChange(
  { baseline }: Journal,
  steps: Map<string, Step>,
  change: Strike,
): { baseline?: Baseline; bypassed: string[] } {
  if (!baseline?.schedulings) return { baseline, bypassed: [] };
  const order = Object.keys(baseline.schedulings).flatMap((name) => steps.get(name) ?? []);
  const all = [...steps.values()];
  const isSince = ({ attempts }: Step['operations'][0]): boolean =>
    attempts.some(({ ran }) => (ran?.place ?? Infinity) > change.place);
  const usualCount = ({ name }: Step): number =>
    baseline.things?.[name]
      ? Object.values(baseline.things[name]).reduce((sum, { least }) => sum + least, 0)
      : baseline.done.filter((each) => each === name).length;
  const fellShort = (step: Step): boolean =>
    step.made.length < usualCount(step) &&
    (step.operations.length < baseline.schedulings![step.name]!.all || step.operations.some(isSince)) &&
    !step.operations.some((each) => each.workflowSaw !== 'value' && metFault(each));
  const wentOn = (step: Step): boolean =>
    all.some(
      (other) =>
        other.made.length > 0 &&
        other.operations.some(isSince) &&
        (!order.includes(other) || order.indexOf(other) >= order.indexOf(step)),
    );
  const leftNothing = all.every(({ undos, standing }) => undos.length === 0 || standing.length === 0);
  const bypassed = order
    .filter((step) => fellShort(step) && (leftNothing || wentOn(step)))
    .map(({ name }) => name);

  const things = Object.entries(baseline.things ?? {}).map(([name, own]) => {
    const optional = Object.entries(own).map(([thing, usual]) => [thing, { ...usual, least: 0 }] as const);
    return [name, bypassed.includes(name) ? Object.fromEntries(optional) : own] as const;
  });
  const done = [
    ...baseline.done.filter((name) => !bypassed.includes(name)),
    ...bypassed.flatMap((name) => steps.get(name)!.made.map(() => name)),
  ];
  return {
    baseline: { ...baseline, done, things: Object.fromEntries(things), committed: undefined },
    bypassed,
  };
}
