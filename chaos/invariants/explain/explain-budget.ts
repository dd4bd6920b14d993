import { schedulingsOf } from '../../core/journal.js';
import { faultedActivity, faultOf, lastEnd, struck, type Evidence, type Explanation } from './explanation.js';

function overdrawn({ journal, breach: { expected, observed } }: Evidence): Explanation {
  const unit = /\d (\w+)$/.exec(expected)?.[1];
  const result = unit
    ? `The saga used ${observed} ${unit}, and its budget allows ${expected}.`
    : `The saga made ${observed}, and never gave up.`;
  const activity = faultedActivity(journal);
  if (unit === 'bytes')
    return {
      ...{ result, activity },
      why: 'One request grew past the limit, most likely because a whole reply or an ever longer transcript is passed on.',
      fix: 'Cap the size of each tool result and error before it goes into a request, and trim the transcript.',
    };
  if (faultOf(journal, 'endless-rejection'))
    return {
      ...{ result, activity },
      why: `The workflow goes round again whenever ${activity} says no, and has no limit on the rounds, or too high a one.`,
      fix: 'Count the rounds, or the tokens, across the whole loop. After a few rounds, fail or hand over to a person.',
    };
  if (!activity)
    return {
      result,
      why:
        struck(journal).length > 0
          ? 'Events set off further work, and nothing bounds the chain.'
          : 'The saga spends more than its budget even with no fault.',
      fix: "Bound the calls and the hops of the whole saga. If this much is meant, raise the suite's budget.",
    };
  const usual = journal.baseline?.schedulings?.[activity]?.all ?? 1;
  const looped =
    (schedulingsOf(journal)[activity]?.all ?? 0) >
    Math.max(usual, lastEnd(journal, activity)?.at.attempt ?? 0);
  return {
    ...{ result, activity },
    why: looped
      ? `The workflow schedules ${activity} again and again when it goes wrong, and nothing bounds the total.`
      : `The retries of ${activity} cost more than the budget leaves room for.`,
    fix: `Limit ${looped ? 'the rounds of that loop' : `the attempts at ${activity}`}, and keep one budget for the whole saga. If this much is meant, raise the suite's budget.`,
  };
}

export function explainBudget(evidence: Evidence): Explanation {
  const { cause, step: activity, expected, observed } = evidence.breach;
  switch (cause) {
    case 'deadline':
      return {
        activity,
        result: `We expected ${expected.replace('it', activity!)}, but ${observed}.`,
        why: `${activity} has no deadline for reading the body. If it has a time-out, that ends when the headers arrive, which is when fetch() resolves.`,
        fix: 'Use one deadline that lasts until the body has been read, such as signal: AbortSignal.timeout(ms), and do not clear it when the headers arrive.',
      };
    case 'tries':
      return {
        activity,
        result: `${activity} made ${observed}, and the budget allows ${expected}.`,
        why: `The client inside ${activity} retries by itself, and Temporal retries the activity too, so the two multiply. Many SDKs retry by default.`,
        fix: "Let Temporal own the retries. Turn the client's off, for example with maxRetries: 0.",
      };
    case 'cool-down':
      return {
        activity,
        result: `The service had asked for ${expected}, but that came after only ${observed.replace(/,? at its real waits/, '')}.`,
        why:
          faultOf(evidence.journal, 'http-429')?.mode === 'date'
            ? `${activity} does not obey a Retry-After header that holds a date. It may read only seconds, or ignore the header.`
            : `${activity} is retried on its usual schedule, whatever the Retry-After header of a 429 says.`,
        fix: 'Read Retry-After, which holds either seconds or a date, and throw ApplicationFailure.create({ nextRetryDelay }) with that wait.',
      };
    default:
      return overdrawn(evidence);
  }
}
