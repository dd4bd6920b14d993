import { isExclusive } from '../faults/kinds.js';
import type { Plan } from '../plan.js';
import type { Commands } from '../reports/commands.js';
import { groupFindings } from './findings.js';
import type { Finding } from './findings.js';
import type { Runner } from './runner.js';
import type { Witness } from './shrink.js';

async function repeat(
  runner: Runner,
  finding: Finding,
  witnesses: Witness[],
  repeats: number,
): Promise<number> {
  const { plan } = witnesses.find(({ smallest }) => smallest.id === finding.trial)!.smallest;
  const plans = Array<Plan>(repeats).fill(plan);
  const trials = await runner.run('running a finding again', plans, { alone: true, unreported: true });
  const again = trials.filter(({ violations }) =>
    violations.some(({ invariant }) => invariant === finding.invariant),
  );
  finding.reproduced = { times: again.length, of: repeats };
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
  commands: Commands,
  repeats = 3,
): Promise<void> {
  const times = await repeat(runner, finding, witnesses, repeats);
  const solitary = witnesses.filter(({ smallest }) => isExclusive(smallest.plan));
  const other = groupFindings(solitary, commands).find(
    ({ id, trial }) => id === finding.id && trial !== finding.trial,
  );
  if (times < repeats && other && (await repeat(runner, other, witnesses, repeats)) > times)
    Object.assign(finding, { ...other, trials: finding.trials, steps: finding.steps });
}
