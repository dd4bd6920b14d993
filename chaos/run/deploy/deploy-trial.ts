import type { Violation } from '../../core/verdict.js';
import type { Tried } from '../../trial/run-trial.js';
import type { Deploys } from '../../trial/trial-context.js';

/** What the earlier code does wrong by itself is no fault of the deploy, and the working tree may be its very fix. */
export async function withoutOldFlaws(deploys: Deploys, tried: Tried): Promise<Tried> {
  const { trial } = tried;
  if (trial.verdict !== 'violated' && trial.verdict !== 'unproven') return tried;
  const { trial: old } = await deploys.onOldCode(trial.plan);
  const isNew = ({ invariant, cause }: Violation): boolean =>
    !old.violations.some((each) => each.invariant === invariant && each.cause === cause);
  const violations = trial.violations.filter(isNew);
  if (violations.some(({ followsFrom }) => !followsFrom))
    return { ...tried, trial: { ...trial, violations } };
  const doubts = trial.doubts?.filter(
    ({ topic, about }) => !old.doubts?.some((each) => each.topic === topic && each.about === about),
  );
  if (trial.verdict === 'unproven' && doubts?.length) return { ...tried, trial: { ...trial, doubts } };
  const reason = `the code of ${deploys.ref} does the same with no deploy`;
  return { ...tried, trial: { ...trial, verdict: 'skipped', reason, violations: [], doubts: undefined } };
}
