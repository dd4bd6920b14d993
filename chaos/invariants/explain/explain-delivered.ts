import { groupBy } from '../../core/group-by.js';
import { entriesOf, type Journal } from '../../core/journal.js';
import { attemptId } from '../../core/plan.js';
import {
  causeOf,
  faultedActivity,
  faultOf,
  struck,
  type Advice,
  type Evidence,
  type Explanation,
} from './explanation.js';

const CURSOR: Advice = {
  why: 'The relay probably picks up only rows above the highest id or time that it has seen. Ids are handed out before the commit, so a row that commits late is never picked up.',
  fix: `In the relay's queries, remove every condition such as "id > the highest so far". Read every row that is not yet sent, and give rows a state for that if they have none.`,
};

function dualWrite(journal: Journal): Advice {
  const activity = faultedActivity(journal) ?? 'The step';
  return {
    why: `${activity} commits its change and produces the event in two separate steps. After a failure between the two, its retry finds the change already made, and the event is never sent.`,
    fix: 'Insert the event into an outbox table in the same transaction as the change, and have a relay publish it from there.',
  };
}

function lostEvent({ journal, trials }: Evidence): Advice & { activity?: string } {
  if (faultOf(journal, 'late-commit')) return CURSOR;
  const tries = [
    ...groupBy(entriesOf(journal, 'event-answered'), ({ at }) => attemptId({ ...at, attempt: 1 })).values(),
  ];
  const givenUp = tries.find((own) => own.every(({ result }) => result !== 'accepted'))?.[0].at;
  if (
    givenUp?.event === 'deliver' &&
    tries.some(
      (own) =>
        own[0].at.event === 'publish' &&
        own[0].at.activity === givenUp.activity &&
        own.some(({ result }) => result === 'accepted'),
    )
  )
    return {
      why: 'The broker had the event, but did not deliver it again after a delivery had failed. The consumer probably acknowledges on receipt, or drops what it cannot handle.',
      fix: 'Acknowledge an event only after its effect has committed. Requeue one that fails, or send it to a dead-letter queue.',
    };
  if (givenUp)
    return entriesOf(journal, 'event').some(({ relays }) => relays)
      ? {
          why: `The relay stopped sending ${givenUp.activity}, although nobody had acknowledged it. It probably marks a row as sent before it publishes it, or whether or not the publish succeeded.`,
          fix: 'Mark a row as sent only after its publish has been acknowledged, and leave it to be tried again otherwise.',
        }
      : {
          why: `Sending ${givenUp.activity} failed, and nothing sent it again. Its sender ignores the error, or skips the event on a retry because the state is already changed.`,
          fix: dualWrite(journal).fix,
        };
  // Sagas that merely run side by side can commit out of turn too, whatever fault the trial has.
  const sent = new Set(tries.map(([{ at }]) => `${at.activity} ${at.occurrence}`)).size;
  if (
    journal.events?.some(({ committed }) => committed.length > sent) &&
    trials.some(({ plan, verdict }) => verdict === 'violated' && plan.faults[0]?.kind === 'late-commit')
  )
    return CURSOR;
  if (tries.some((own) => own[0].at.event === 'deliver' && own.some(({ result }) => result !== 'accepted')))
    return {
      why: "The consumer acknowledged the second delivery without applying it. It records an event's id before the effect has committed, so after a failure it takes the retry for a duplicate.",
      fix: "Record the event's id and its effect in one transaction, so that either both are committed or neither is.",
    };
  if (faultOf(journal, 'consumer-kill', 'event-corrupt'))
    return {
      why: 'The consumer acknowledged the event without having applied it. It answers before its handler has committed, or swallows the error.',
      fix: 'Acknowledge an event only after its effect has committed. Fail the delivery otherwise, so that the event is retried or becomes a dead letter.',
    };
  const activity = faultedActivity(journal);
  if (activity) return { activity, ...dualWrite(journal) };
  return {
    why:
      struck(journal).length > 0
        ? 'Every delivery was acknowledged, so the event was either never sent, or dropped by the consumer. The trial does not show which.'
        : 'No fault was needed, so the event is never sent, or the consumer does not handle its type, or the suite reads it under another name.',
    fix: "Look for the event in the trial's timeline. If it is not there, check the producer and the relay. If it is, check the consumer and the names that the suite's events returns.",
  };
}

function advice(evidence: Evidence): Advice & { activity?: string } {
  const { journal, breach } = evidence;
  switch (causeOf(breach)[0]) {
    case 'lost':
      return lostEvent(evidence);
    case 'never-committed':
      return { activity: faultedActivity(journal), ...dualWrite(journal) };
    case 'uncommitted':
      return {
        activity: faultedActivity(journal),
        why: 'The event is published before its transaction has committed, so a rollback cannot take it back.',
        fix: dualWrite(journal).fix,
      };
    case 'poison':
      return {
        why: 'An event that the consumer can never accept is retried like one that met a passing failure. It never becomes a dead letter, and any event that waits behind it is stuck too.',
        fix: 'When the consumer rejects an event, or fails on it a set number of times, mark it as a dead letter and go on with the events of other keys.',
      };
    case 'resent':
      return {
        why: 'The sender never records that the event was accepted, so it keeps finding it unsent.',
        fix: 'Mark the row as sent, or acknowledge the message, after every accepted delivery. That includes one that the consumer skips as a duplicate.',
      };
    case 'left-dead':
      return {
        why: 'The event was sound when it was redriven, so either the redrive does not send it again, or something remembers its earlier failure.',
        fix: "Have the redrive reset the event's state and its count of attempts. The consumer must not record the id of an event that it failed to apply.",
      };
    case 'dead-letter':
      return {
        why: 'The consumer gives up on an event that the saga produces in its normal course.',
        fix: breach.advice!,
      };
    default:
      return faultOf(journal, 'event-corrupt')
        ? {
            why: 'The consumer applied an event whose data was corrupt, instead of rejecting it.',
            fix: "Check each event's data against a schema before applying it, and reject what does not fit, so that it becomes a dead letter.",
          }
        : {
            why: 'Every event arrived, but applying them gave another state. The handler probably depends on their order or timing, or the events do not carry the whole change.',
            fix: 'Put a version in each event, and have the consumer ignore one that is older than its own state.',
          };
  }
}

export function explainDelivered(evidence: Evidence): Explanation {
  const { title, expected, observed, cause } = evidence.breach;
  const kind = causeOf(evidence.breach)[0];
  const sentence = `${title.replace(/^(the|a|with) /, (word) => word[0]!.toUpperCase() + word.slice(1))}.`;
  if (kind === 'poison')
    return { ...advice(evidence), result: 'The corrupt event never became a dead letter.' };
  const compared = ['lost', 'uncommitted', 'left-dead'].includes(kind)
    ? `The producer committed: ${expected}. The consumer applied: ${observed}.`
    : `We expected ${expected}, and saw ${observed}.`;
  return { ...advice(evidence), result: cause === 'dead-letter' ? sentence : `${sentence} ${compared}` };
}
