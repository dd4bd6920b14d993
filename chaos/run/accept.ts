import { commandsFor } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import type { Trial } from '../core/trial.js';
import { findingsIn } from '../search/findings.js';
import type { Known } from '../store/known-file.js';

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
export function hasUnaccepted(known: Pick<Known, 'accepted'>, trials: Trial[]): boolean {
  return findingsIn(trials, commandsFor()).some((finding) => !reasonToAccept(known, finding));
}
