import { isExclusive } from '../faults/kinds.js';
import type { Plan } from '../plan.js';
import { groupFindings } from './findings.js';
import type { Finding } from './findings.js';
import type { Runner } from './runner.js';
import type { Witness } from './shrink.js';

const REPEATS = 3;

async function repeat(runner: Runner, finding: Finding, witnesses: Witness[]): Promise<number> {
  const { plan } = witnesses.find(({ smallest }) => smallest.id === finding.trial)!.smallest;
  const plans = Array<Plan>(REPEATS).fill(plan);
  const trials = await runner.run('running a finding again', plans, { alone: true, unreported: true });
  const again = trials.filter(({ violations }) =>
    violations.some(({ invariant }) => invariant === finding.invariant),
  );
  finding.reproduced = { times: again.length, of: REPEATS };
  return again.length;
}

/**
 * Runs a finding's plan again, alone. Trials share the relay, so its example may have been a bystander to
 * another's fault; one that ran with no other beside it then takes its place.
 */
export async function confirm(
  runner: Runner,
  finding: Finding,
  witnesses: Witness[],
  replay: (trial: string) => string,
): Promise<void> {
  const times = await repeat(runner, finding, witnesses);
  const solitary = witnesses.filter(({ smallest }) => isExclusive(smallest.plan));
  const other = groupFindings(solitary, replay).find(
    ({ id, trial }) => id === finding.id && trial !== finding.trial,
  );
  if (times < REPEATS && other && (await repeat(runner, other, witnesses)) > times)
    Object.assign(finding, { ...other, trials: finding.trials, steps: finding.steps });
}
