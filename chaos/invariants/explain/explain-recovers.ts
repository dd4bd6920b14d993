import {
  faultOf,
  lastEnd,
  startsOf,
  wasFaulted,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';
import { staleArgument } from './stale-argument.js';

function advice({ journal }: Evidence, activity: string): Advice {
  const end = lastEnd(journal, activity);
  if (!end)
    return {
      why: `The saga depends on the first delivery of ${activity}, and does not wait for a later one.`,
      fix: 'Allow for an event that comes late or twice, with a deadline that leaves time for its retry.',
    };
  if (end.result !== 'ok' && !wasFaulted(journal, end.at))
    return (
      staleArgument(journal, activity) ?? {
        why: `The retry of ${activity} failed with no fault on it. It probably trips over what the first attempt left, such as a record that already exists or a broken connection.`,
        fix: `Have ${activity} take "already done" for success, and replace a connection or a session that has failed.`,
      }
    );
  if (end.result === 'refused')
    return {
      why: `${activity} turns a passing failure into a non-retryable one, so Temporal did not try again.`,
      fix: 'Mark an error as non-retryable only when the service has clearly said no. Let network errors, time-outs, 429 and 5xx be retried.',
    };
  if (end.result !== 'ok')
    return {
      why:
        startsOf(journal, activity)[0]!.maximumAttempts === 1
          ? `The retry policy or the time-outs of ${activity} allow only one attempt, so any passing failure is final.`
          : `The time allowed for ${activity} ran out before Temporal could try again.`,
      fix: `Make ${activity} idempotent, and allow it several attempts, with a total time-out that has room for them.`,
    };
  if (wasFaulted(journal, end.at))
    return {
      why: `${activity} returned normally in spite of the fault, and the saga then went another way. It probably turns an error or a bad reply into a result, such as "declined".`,
      fix: `Have ${activity} throw when it has no clear answer, so that Temporal retries it.`,
    };
  return {
    why: `The retry of ${activity} succeeded, but the saga went another way. Either the retry returns another result than a first attempt does, or a deadline passed meanwhile.`,
    fix: `Have a repeat of ${activity} return the result of the first run, and leave room for a retry in the workflow's deadlines.`,
  };
}

export function explainRecovers(evidence: Evidence): Explanation {
  const { journal, breach } = evidence;
  return {
    ...advice(evidence, breach.cause),
    result: `With no fault it ends as "${journal.baseline?.outcome}", and ${faultOf(journal, 'added-field') ? 'a further field' : 'one brief fault'} should not change that.`,
    activity: lastEnd(journal, breach.cause)?.at.activity,
  };
}
