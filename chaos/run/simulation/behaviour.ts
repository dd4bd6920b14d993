import { entriesOf, schedulingsOf } from '../../core/journal.js';
import { accountOf } from '../../operations/account.js';
import { rowsOf } from '../../operations/rows.js';
import type { Tried } from '../../trial/run-trial.js';

/** How often a polling loop goes round depends on the machine. */
const MANY = 3;
const RULES = 'the rules broken';

const counted = (count: number): string => (count < MANY ? String(count) : `${MANY} or more`);
const listed = (names: string[]): string => names.sort().join(', ') || 'none';

/** A crash ends the trial once it is noticed, so how far the saga has got by then is chance. */
const crashed = ({ trial, execution }: Tried): boolean =>
  trial.violations.length > 0 && entriesOf(execution.journal, 'worker-crashed').length > 0;

/** What two engines have to agree on. Each part is in words, as a difference is shown to the user. */
export function behaviourOf(tried: Tried): Record<string, string> {
  const { journal } = tried.execution;
  const ran = Object.entries(schedulingsOf(journal));
  const causes = tried.trial.violations.flatMap(({ invariant, cause, followsFrom }) =>
    followsFrom ? [] : `${invariant}/${cause}`,
  );
  const rules = { [RULES]: listed([...new Set(causes)]) };
  if (crashed(tried)) return rules;
  return {
    'the outcome': accountOf(journal).outcome,
    'what ran': listed(
      ran.map(([activity, { all, ok }]) => `${activity} (${counted(ok)} of ${counted(all)} succeeded)`),
    ),
    'the effects': listed((journal.effects ?? rowsOf(journal)).map(({ step, type }) => `${step} ${type}`)),
    // A suite may name its events by ids that differ from trial to trial.
    'the events applied': String((journal.events ?? []).flatMap(({ applied }) => applied).length),
    ...(journal.second && { "the second saga's outcome": accountOf(journal.second).outcome }),
    ...rules,
  };
}

export function difference(simulated: Tried, real: Tried): string | undefined {
  const [ours, theirs] = [behaviourOf(simulated), behaviourOf(real)];
  const parts = crashed(real) ? [RULES] : Object.keys(ours);
  const part = parts.find((name) => ours[name] !== theirs[name]);
  return part && `${part}. Simulated: ${ours[part]}. On Temporal: ${theirs[part]}`;
}

/**
 * The trial to report of a plan that both engines ran. Temporal's stands, but one whose fault missed there refutes
 * nothing. `confirmed`: Temporal has shown the simulated behaviour in another trial.
 */
export function trialThatStands(simulated: Tried, real: Tried, confirmed: boolean): Tried {
  if (real.trial.verdict !== 'skipped') return real;
  if (confirmed) return simulated;
  const seen = simulated.trial.violations.find(({ followsFrom }) => !followsFrom);
  if (!seen) return real;
  const reason = `the simulator saw "${seen.title}". Temporal could not confirm it, as ${real.trial.reason}`;
  return { ...real, trial: { ...real.trial, verdict: 'inconclusive', reason } };
}
