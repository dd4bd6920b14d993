import { commandsFor } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import type { Trial } from '../core/trial.js';
import { findingsIn } from '../search/findings.js';
import type { Known } from '../store/known-file.js';

/** A cause covers those that only add to it: further faults, or an outage in place of one fault. */
function covers(accepted: string, cause: string): boolean {
  const faults = cause.split('+');
  return accepted.split('+').every((fault) => faults.includes(fault) || faults.includes(`${fault}.outage`));
}

/** The user accepts what they saw. The same id at a further step, with further harm or from another fault is new. */
export function acceptance(
  { accepted }: Pick<Known, 'accepted'>,
  finding: Finding,
): Pick<Finding, 'accepted' | 'notAccepted'> {
  let notAccepted: string | undefined;
  for (const { steps, alsoBreaks, causedBy, reason } of accepted.filter(
    (each) => each.finding === finding.id,
  )) {
    const news = Object.entries({
      'shows at': finding.steps.filter((step) => !steps.includes(step)),
      breaks: finding.alsoBreaks.filter((invariant) => !alsoBreaks.includes(invariant)),
      'is caused by': causedBy
        ? finding.causedBy.filter((cause) => !causedBy.some((each) => covers(each, cause)))
        : [],
    }).flatMap(([what, names]) => (names.length > 0 ? `${what} ${names.slice(0, 5).join(', ')}` : []));
    if (news.length === 0) return { accepted: reason, notAccepted: undefined };
    notAccepted = `Since it was accepted, it also ${news.join(', and ')}.`;
  }
  return { accepted: undefined, notAccepted };
}

/** Whether these trials would fail the run. */
export function hasUnaccepted(known: Pick<Known, 'accepted'>, trials: Trial[]): boolean {
  return findingsIn(trials, commandsFor()).some((finding) => !acceptance(known, finding).accepted);
}
