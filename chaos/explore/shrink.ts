import { faultId } from '../plan.js';
import type { Plan } from '../plan.js';
import type { Trial } from '../trial/run-trial.js';
import { extend, planKey, withoutOne } from './candidates.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import type { Runner } from './runner.js';

/** A trial's violation of one invariant, and the smallest trial known to show it. */
export interface Witness {
  trial: Trial;
  invariant: string;
  smallest: Trial;
}

const EVERY_KIND = Object.fromEntries(FAULT_KINDS.map(({ name }) => [name, true]));

function breaks(trial: Trial | undefined, invariant: string): trial is Trial {
  return trial?.violations.some((each) => each.invariant === invariant && !each.followsFrom) ?? false;
}

/** Takes faults out of each failing plan until none can go. `known` holds the trials run so far, and grows. */
export async function shrink(runner: Runner, known: Map<string, Trial>): Promise<Witness[]> {
  const witnesses = [...known.values()].flatMap((trial) =>
    [...new Set(trial.violations.map(({ invariant }) => invariant))]
      .filter((invariant) => breaks(trial, invariant))
      .map((invariant) => ({ trial, invariant, smallest: trial })),
  );

  const firstFaults = new Map<string, Set<string>>();
  /** Until one of its faults strikes, a trial is the clean one, so one of them has to lie on that path. */
  function canFire({ input, faults }: Plan): boolean {
    if (!firstFaults.has(input)) {
      const singles = extend(runner.journal(known.get(planKey({ input, faults: [] }))!), EVERY_KIND);
      firstFaults.set(input, new Set(singles.map(({ plan }) => faultId(plan.faults[0]!))));
    }
    return faults.some((fault) => firstFaults.get(input)!.has(faultId(fault)));
  }

  for (let open = witnesses; open.length > 0;) {
    const parts = new Map(
      open.flatMap(({ smallest }) => withoutOne(smallest.plan)).map((plan) => [planKey(plan), plan]),
    );
    const untried = [...parts].flatMap(([key, plan]) => (!known.has(key) && canFire(plan) ? plan : []));
    for (const trial of await runner.run('shrinking', untried)) known.set(planKey(trial.plan), trial);

    open = open.filter((witness) => {
      const smaller = withoutOne(witness.smallest.plan).map((plan) => known.get(planKey(plan)));
      const failing = smaller.find((trial) => breaks(trial, witness.invariant));
      if (failing) witness.smallest = failing;
      return failing;
    });
  }
  // The trials that shrinking ran may have broken something else.
  const witnessed = new Set(witnesses.map(({ trial }) => trial));
  const fresh = [...known.values()].some((trial) => trial.verdict === 'violated' && !witnessed.has(trial));
  return fresh ? shrink(runner, known) : witnesses;
}
