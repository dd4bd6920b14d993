import { commandsFor } from '../core/commands.js';
import type { Finding } from '../core/finding.js';
import { isSameButForSecrets } from '../core/path-secrets.js';
import type { Question } from '../core/question.js';
import type { Trial } from '../core/trial.js';
import { findingsIn } from '../search/findings.js';
import { questionId } from '../search/questions.js';
import type { Accepted, Known } from '../store/known-file.js';

/** A cause covers those that only add to it: further faults, or an outage in place of one fault. */
function covers(accepted: string, cause: string): boolean {
  const faults = cause.split('+');
  const has = (fault: string): boolean => faults.some((each) => isSameButForSecrets(fault, each));
  return accepted.split('+').every((fault) => has(fault) || has(`${fault}.outage`));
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

/** An answer holds for what was asked at the time. A further activity or step opens the question again. */
export function questionAcceptance(
  { acceptedQuestions = [] }: Accepted,
  { id, about, steps = [] }: Pick<Question, 'id' | 'about' | 'steps'>,
): Pick<Question, 'accepted' | 'notAccepted'> {
  const entry = acceptedQuestions.find(({ question }) => question === id);
  if (!entry) return {};
  const news = [
    ...about.filter((name) => !entry.about.includes(name)),
    ...steps.filter((step) => !entry.steps?.includes(step)),
  ];
  return news.length === 0
    ? { accepted: entry.reason }
    : { notAccepted: `Since it was accepted, it is also about ${news.slice(0, 5).join(', ')}.` };
}

export function doubtsAreAccepted(known: Accepted, { suite, doubts = [] }: Trial): boolean {
  return doubts.every(({ topic, about, step }) => {
    const asked = { id: questionId(suite, topic), about: [about], steps: step === undefined ? [] : [step] };
    return questionAcceptance(known, asked).accepted;
  });
}

/** Whether these trials would fail the run. */
export function hasUnaccepted(known: Pick<Known, 'accepted'>, trials: Trial[]): boolean {
  return findingsIn(trials, commandsFor()).some((finding) => !acceptance(known, finding).accepted);
}
