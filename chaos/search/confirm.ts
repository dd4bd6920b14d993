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

/** Runs each finding's example as often as it asks, and returns how often it came back or had no time to. */
async function repeat(
  runner: TrialRunner,
  findings: [finding: Finding, repeats: number][],
  failingTrials: FailingTrial[],
  alone: boolean,
): Promise<number[]> {
  const shows = ({ violations }: Trial, { invariant }: Finding): boolean =>
    violations.some((each) => each.invariant === invariant);
  const examples = new Map(failingTrials.map(({ smallest }) => [smallest.id, smallest]));
  // Temporal's trial takes the place of a simulated one, as it has a history to open.
  const reported = (trial: Trial): boolean =>
    examples.get(trial.id)!.engine === 'simulated' &&
    findings.every(([finding]) => finding.trial !== trial.id || shows(trial, finding)) &&
    Boolean(examples.set(trial.id, trial));
  // One trial may be the example of several findings.
  const times = new Map(
    findings.toSorted(([, a], [, b]) => a - b).map(([{ trial }, repeats]) => [trial, repeats]),
  );
  const plans = [...times].flatMap(([id, repeats]) => Array<Plan>(repeats).fill(examples.get(id)!.plan));
  const ran = await runner.run('running findings again', plans, { alone, real: true, reported });
  return findings.map(([finding, repeats]) => {
    const trials = ran.filter(({ id }) => id === finding.trial).slice(0, repeats);
    const again = trials.filter((trial) => shows(trial, finding));
    // The run's time may have ended first.
    if (trials.length > 0) finding.reproduced = { times: again.length, of: trials.length };
    return again.length + repeats - trials.length;
  });
}

/**
 * Runs a finding's plan again, alone. Its example may owe its violation to the run's load, or be a bystander to
 * another trial's fault on the relay, so one that comes back more often takes its place.
 */
async function confirmAlone(
  runner: TrialRunner,
  [finding, repeats]: [Finding, number],
  failingTrials: FailingTrial[],
  commands: Commands,
): Promise<void> {
  let [best] = (await repeat(runner, [[finding, repeats]], failingTrials, true)) as [number];
  const tried = new Set([finding.trial]);
  const example = (among: FailingTrial[]): Finding | undefined =>
    groupFindings(among, commands).find(({ id }) => id === finding.id);

  while (best < repeats && tried.size <= MOST_OTHER_EXAMPLES) {
    const untried = failingTrials.filter(({ smallest }) => !tried.has(smallest.id));
    const other = example(untried.filter(({ smallest }) => isExclusive(smallest.plan))) ?? example(untried);
    if (!other) return;
    tried.add(other.trial);
    const [times] = (await repeat(runner, [[other, repeats]], failingTrials, true)) as [number];
    const { trials, steps, alsoBreaks, causedBy } = finding;
    if (!other.reproduced) return;
    if (times > best) Object.assign(finding, { ...other, trials, steps, alsoBreaks, causedBy });
    best = Math.max(best, times);
  }
}

/** Runs all the findings' plans again at once, on Temporal. Only one that does not always come back then runs alone. */
export async function confirm(
  runner: TrialRunner,
  findings: [finding: Finding, repeats: number][],
  failingTrials: FailingTrial[],
  commands: Commands,
): Promise<void> {
  // A trial with no fault may have broken because another ran beside it.
  const isClean = (id: string): boolean =>
    failingTrials.some(({ smallest }) => smallest.id === id && smallest.plan.faults.length === 0);
  const together = findings.filter(([{ trial }]) => !isClean(trial));
  const times = together.length > 0 ? await repeat(runner, together, failingTrials, false) : [];
  for (const each of findings)
    if (times[together.indexOf(each)] !== each[1]) await confirmAlone(runner, each, failingTrials, commands);
}
