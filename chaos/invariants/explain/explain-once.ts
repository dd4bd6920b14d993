import { entriesOf, type Journal } from '../../core/journal.js';
import { excessIn } from '../excess.js';
import { sentence } from '../wording.js';
import {
  faultedActivity,
  faultOf,
  quoted,
  struck,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';
import { repeatedEffect, repeatedRows } from './repeated-effect.js';

const INBOX =
  "In the consumer, insert the event's id into a table with a unique key, in the same transaction as its effect, and skip the event if the id is already there.";

function producedTwice(journal: Journal, activity: string): Advice {
  const { why, fix } = repeatedRows(journal, activity) ?? {
    why: `${activity} ran again, and produced its event again.`,
    fix: 'Write the event in the same transaction as the change of state, and only if that change is new.',
  };
  return {
    why: `${why} The second event has an id of its own, so no consumer can tell that it is a repeat.`,
    fix: `${fix} Make the event's id from the operation, not at random.`,
  };
}

function appliedTwice({ journal, trials }: Evidence): Advice {
  const copies = (verdict: string): boolean =>
    trials.some(
      (trial) =>
        trial.verdict === verdict &&
        trial.plan.faults.some(({ kind, mode }) => kind === 'event-duplicate' && mode === 'late'),
    );
  const together = faultOf(journal, 'event-duplicate')?.mode === 'together' && !copies('violated');
  if (together && copies('passed'))
    return {
      why: 'The consumer skips a copy that comes later, but not one that comes at the same time. It checks for the id and records it in separate steps.',
      fix: INBOX,
    };
  if (faultOf(journal, 'consumer-kill') && copies('passed'))
    return {
      why: "The consumer commits an event's effect before it records the event's id, so a crash between the two makes it apply the event again.",
      fix: INBOX,
    };
  const other = together ? ', or else its check does not hold for two copies at once' : '';
  return {
    why: `Events are delivered at least once, and the consumer keeps no lasting record of those that it has applied${other}.`,
    fix: INBOX,
  };
}

function repeatedEvent(evidence: Evidence): Explanation {
  const { journal, breach } = evidence;
  const committed = breach.cause === 'event/committed';
  const result = committed
    ? `${breach.observed} events were committed, where we expected ${breach.expected}.`
    : `${breach.title.replace(/^the/, 'The').replace('more than once', `${breach.observed} times`)}.`;
  const redelivered = entriesOf(journal, 'event').some(({ at }) => at.attempt > 1);
  const onPath = redelivered || struck(journal).some(({ at }) => at.event);
  const activity = faultedActivity(journal);
  return activity && (committed || !onPath)
    ? { result, activity, ...producedTwice(journal, activity) }
    : { result, ...appliedTwice(evidence) };
}

export function explainOnce(evidence: Evidence): Explanation {
  const { journal, breach } = evidence;
  if (breach.cause.startsWith('event/')) return repeatedEvent(evidence);
  const activity = breach.cause;
  const { why, fix } = repeatedEffect(journal, activity);
  const excess = excessIn(journal).find((each) => each.sure && each.activity === activity)?.effects[0];
  if (excess?.basis !== 'ledger') {
    const optOut = excess
      ? ` If a repeat does no harm, add idempotent: ['${excess.thing}'] to the suite.`
      : '';
    return {
      result: sentence(`${breach.observed}, where we expected ${breach.expected}`),
      activity,
      why,
      fix: fix + optOut,
    };
  }
  const times = parseInt(breach.observed);
  const details = /\((.*)\)$/s.exec(breach.observed)?.[1];
  const described = details ? ` The suite's effects describes them as ${quoted(details)}.` : '';
  return {
    result: `${activity} had its effect ${times} times, where we expected ${breach.expected}.${described}`,
    activity,
    why,
    fix,
  };
}
