import { findingsIn } from '../explore/findings.js';
import type { Finding } from '../explore/findings.js';
import { commandsFor } from '../reports/commands.js';
import type { Trial } from '../trial/run-trial.js';
import type { Known } from './known-file.js';

/** Why the user accepts a finding. The same mistake at a further step, or with further harm, is news. */
export function reasonToAccept({ accepted }: Pick<Known, 'accepted'>, finding: Finding): string | undefined {
  return accepted.find(
    (each) =>
      each.finding === finding.id &&
      finding.steps.every((step) => each.steps.includes(step)) &&
      finding.alsoBreaks.every((invariant) => each.alsoBreaks.includes(invariant)),
  )?.reason;
}

/** Whether these trials would fail the run. */
export function showNews(known: Pick<Known, 'accepted'>, trials: Trial[]): boolean {
  return findingsIn(trials, commandsFor()).some((finding) => !reasonToAccept(known, finding));
}
