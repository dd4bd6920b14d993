import { faultAt } from '../../dist/chaos/faults/fault-at.js';
import { describePlace, trialId } from '../../dist/chaos/core/plan.js';
import { at, journal, STEPS } from './journals.ts';

/** Only the kinds that the model acts out. */
export const MODEL_FAULTS = Object.fromEntries(
  ['run-twice', 'overlap', 'worker-kill', 'worker-cutoff', 'cancel'].map((kind) => [kind, false]),
);

function actOut(plan) {
  const [entries, ended] = [[], []];
  const strikes = (point, edge) => {
    const fault = faultAt(plan.faults, point, edge, 2);
    if (fault >= 0) entries.push({ type: 'fault-struck', at: point, fault }, { type: 'fault-fired', fault });
    return plan.faults[fault];
  };
  const activity = (name) => {
    for (const number of [1, 2]) {
      const point = at(name, number);
      entries.push({ type: 'attempt-started', at: point, maximumAttempts: 2, follows: [...ended] });
      let fault = strikes(point, 'before');
      if (!fault) {
        entries.push({ type: 'attempt-ran', at: point, result: 'ok' });
        fault = strikes(point, 'after');
      }
      entries.push({ type: 'attempt-ended', at: point });
      ended.push(name);
      if (!fault || fault.kind === 'refuse') return !fault;
    }
    return false;
  };
  const failed = Object.keys(STEPS).findIndex((step) => !activity(step));
  Object.values(STEPS)
    .slice(0, failed + 1)
    .reverse()
    .forEach(activity);
  return journal({ faults: plan.faults, entries });
}

/** Runs plans on a model of a three-step saga, for tests of the search alone. `bug` gives a plan's violations. */
export function modelRunner(bug = () => []) {
  const ran = [];
  const trialOf = (plan) => {
    const { entries } = actOut(plan);
    const faults = plan.faults.map((fault, index) => ({
      at: describePlace(fault),
      fired: entries.some((entry) => entry.fault === index),
    }));
    const violations = bug(plan.faults.filter((_, index) => faults[index].fired));
    const verdict =
      violations.length > 0 ? 'violated' : faults.every(({ fired }) => fired) ? 'passed' : 'skipped';
    return { id: trialId('model', plan), suite: 'model', plan, faults, violations, verdict };
  };
  return {
    ran,
    trialOf,
    clean: trialOf({ input: 'success', faults: [] }),
    journal: (trial) => actOut(trial.plan),
    async run(_, plans, { each, stop } = {}) {
      const trials = [];
      for (const plan of plans) {
        if (stop?.()) break;
        trials.push(trialOf(plan));
        ran.push(trials.at(-1));
        each?.(trials.at(-1));
      }
      return trials;
    },
  };
}
