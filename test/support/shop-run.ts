import { trialId } from '../../dist/chaos/core/plan.js';
import { at, attempt, attempts, journal, STEPS } from './journals.ts';
import { coverage, finding, report, trial } from './reports.ts';

const [RESERVE, SHIP] = [attempt('reserve'), attempt('ship', { maximumAttempts: 1 })];
const CHARGE = { type: 'call', ms: 0, at: at('pay', 1, { call: 'POST /charges', nth: 1 }), protocol: 'http' };
const PAY = attempt('pay').toSpliced(1, 0, CHARGE);
const LEFT = { invariant: 'atomic', title: 'refund never ran', cause: 'never-undone/pay' };

/** An attempt on which the plan's one fault fired. */
const faulted = (activity, result, more) =>
  attempt(activity, { result, ...more }).toSpliced(
    1,
    0,
    { type: 'fault-struck', ms: 0, at: at(activity), fault: 0 },
    { type: 'fault-fired', ms: 0, fault: 0, symptom: `the attempt ended as ${result}` },
  );

/** A run of a saga that forgets to refund, as the arguments of `htmlReport`. */
export function shopRun() {
  const journals = new Map();
  function add(verdict, [kind, activity], seen) {
    const faults = kind ? [{ kind, at: at(activity), side: 'before' }] : [];
    const own = journal({ faults, ...seen });
    const id = trialId('shop', own.plan);
    journals.set(id, own);
    return trial(id, verdict, {
      ...{ plan: own.plan, outcome: own.outcome, violations: verdict === 'violated' ? [LEFT] : [] },
      faults: faults.map(() => ({ kind, fired: verdict !== 'skipped' })),
    });
  }
  const clean = { entries: [...RESERVE, ...PAY, ...SHIP] };
  const halfUndone = {
    entries: [
      ...RESERVE,
      ...PAY,
      ...faulted('ship', 'refused', { maximumAttempts: 1 }),
      ...attempts('release'),
    ],
    ledger: '+reserve +pay -reserve',
    outcome: 'compensated',
  };
  const violated = ['refuse', 'cancel'].map((kind) => add('violated', [kind, 'ship'], halfUndone));
  const retried = [...RESERVE, ...faulted('pay', 'failed'), ...attempt('pay', { number: 2 }), ...SHIP];
  const run = report({
    exitCode: 1,
    suites: [coverage({ steps: STEPS, faultSwitches: { terminate: false } })],
    trials: [add('passed', [], clean), add('passed', ['fail', 'pay'], { entries: retried }), ...violated],
    skipped: [add('skipped', ['worker-kill', 'reserve'], clean)],
    findings: [
      finding(violated[0].id, {
        ...LEFT,
        trials: violated.map(({ id }) => id),
        story: ['ship was refused.', 'pay stayed in effect.'],
        fix: 'Register the undo first.',
        source: 'src/workflows.ts:18',
      }),
    ],
  });
  return [run, ({ id }) => journals.get(id)];
}
