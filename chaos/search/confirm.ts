import type { Commands } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import type { Plan } from '../core/plan.js';
import type { Trial } from '../core/trial.js';
import { isExclusive } from '../faults/kinds.js';
import { groupFindings } from './findings.js';
import type { FailingTrial } from './shrink.js';
import type { TrialRunner } from './trial-runner.js';

/** A finding that is rare by nature must not have all its trials repeated. */
const MOST_OTHER_EXAMPLES = 3;

async function repeat(
  runner: TrialRunner,
  finding: Finding,
  failingTrials: FailingTrial[],
  repeats: number,
): Promise<number> {
  let example = failingTrials.find(({ smallest }) => smallest.id === finding.trial)!.smallest;
  const shows = ({ violations }: Trial): boolean =>
    violations.some(({ invariant }) => invariant === finding.invariant);
  // Temporal's trial takes the place of a simulated one, as it has a history to open.
  const reported = (trial: Trial): boolean =>
    example.engine === 'simulated' && shows(trial) && Boolean((example = trial));
  const plans = Array<Plan>(repeats).fill(example.plan);
  const trials = await runner.run('running a finding again', plans, { alone: true, reported });
  const again = trials.filter(shows);
  // The run's time may have ended first.
  if (trials.length > 0) finding.reproduced = { times: again.length, of: trials.length };
  return again.length + repeats - trials.length;
}

/**
 * Runs a finding's plan again, alone. Its example may owe its violation to the run's load, or be a bystander to
 * another trial's fault on the relay, so one that comes back more often takes its place.
 */
export async function confirm(
  runner: TrialRunner,
  finding: Finding,
  failingTrials: FailingTrial[],
  commands: Commands,
  repeats = 3,
): Promise<void> {
  let best = await repeat(runner, finding, failingTrials, repeats);
  const tried = new Set([finding.trial]);
  const example = (among: FailingTrial[]): Finding | undefined =>
    groupFindings(among, commands).find(({ id }) => id === finding.id);

  while (best < repeats && tried.size <= MOST_OTHER_EXAMPLES) {
    const untried = failingTrials.filter(({ smallest }) => !tried.has(smallest.id));
    const other = example(untried.filter(({ smallest }) => isExclusive(smallest.plan))) ?? example(untried);
    if (!other) return;
    tried.add(other.trial);
    const times = await repeat(runner, other, failingTrials, repeats);
    const { trials, steps, alsoBreaks, causedBy } = finding;
    if (!other.reproduced) return;
    if (times > best) Object.assign(finding, { ...other, trials, steps, alsoBreaks, causedBy });
    best = Math.max(best, times);
  }
}
