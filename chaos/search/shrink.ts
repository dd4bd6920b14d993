import { faultId, planKey, withoutOne, type Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { FAULT_KINDS } from '../faults/kinds.js';
import { extend } from './candidates.js';
import type { TrialRunner } from './trial-runner.js';

/** A trial's violation of one invariant, and the smallest trial known to show it. */
export interface FailingTrial {
  trial: Trial;
  invariant: string;
  smallest: Trial;
}

const EVERY_KIND = Object.fromEntries(FAULT_KINDS.map(({ name }) => [name, true]));

function breaks(trial: Trial | undefined, invariant: string): trial is Trial {
  return trial?.violations.some((each) => each.invariant === invariant && !each.followsFrom) ?? false;
}

/** Takes faults out of each failing plan until none can go. `known` holds the trials run so far, and grows. */
export async function shrink(runner: TrialRunner, known: Map<string, Trial>): Promise<FailingTrial[]> {
  const failingTrials = [...known.values()].flatMap((trial) =>
    [...new Set(trial.violations.map(({ invariant }) => invariant))]
      .filter((invariant) => breaks(trial, invariant))
      .map((invariant) => ({ trial, invariant, smallest: trial })),
  );

  const firstFaults = new Map<string, Set<string>>();
  /** Until one of its faults lands, a trial is the clean one, so one of them has to lie on that path. */
  function canFire({ input, faults }: Plan): boolean {
    if (!firstFaults.has(input)) {
      const singles = extend(runner.journal(known.get(planKey({ input, faults: [] }))!), EVERY_KIND);
      firstFaults.set(input, new Set(singles.map(({ plan }) => faultId(plan.faults[0]!))));
    }
    return faults.some((fault) => firstFaults.get(input)!.has(faultId({ ...fault, until: undefined })));
  }

  for (let open = failingTrials; open.length > 0;) {
    const parts = new Map(
      open.flatMap(({ smallest }) => withoutOne(smallest.plan)).map((plan) => [planKey(plan), plan]),
    );
    const untried = [...parts].flatMap(([key, plan]) => (!known.has(key) && canFire(plan) ? plan : []));
    for (const trial of await runner.run('shrinking', untried)) known.set(planKey(trial.plan), trial);

    open = open.filter((failing) => {
      const smaller = withoutOne(failing.smallest.plan).map((plan) => known.get(planKey(plan)));
      // Without its hold, a plan may fail only when the race happens to go that way.
      const part = smaller.find(
        (trial) => breaks(trial, failing.invariant) && (failing.smallest.raced ?? !trial.raced),
      );
      if (part) failing.smallest = part;
      return part;
    });
  }
  // The trials that shrinking ran may have broken something else.
  const shrunk = new Set(failingTrials.map(({ trial }) => trial));
  const fresh = [...known.values()].some((trial) => trial.verdict === 'violated' && !shrunk.has(trial));
  return fresh ? shrink(runner, known) : failingTrials;
}
