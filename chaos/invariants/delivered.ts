import { isDeepStrictEqual } from 'node:util';
import { entriesOf, withoutTrial, type Journal } from '../core/journal.js';
import type { Events } from '../core/ledger.js';
import { attemptId, TRIAL_IDS } from '../core/plan.js';
import { plural } from '../core/printable.js';
import type { Breach } from '../core/verdict.js';
import { matchesAny } from '../core/wildcard.js';
import { explainDelivered } from './explain/explain-delivered.js';
import { extraEvents } from './extra-events.js';
import type { Invariant } from './invariant.js';
import { misordered } from './ordered.js';
import { list } from './wording.js';

export function lostEvents({ committed, applied, deadLettered = [] }: Events): string[] {
  return committed.filter((event) => !applied.includes(event) && !deadLettered.includes(event));
}

/** Far more than the faults of a plan can account for. */
const MOST_ACCEPTED = 25;

/** An event that is delivered again and again, though it is accepted each time. */
export function resentForEver(journal: Pick<Journal, 'entries'>): string | undefined {
  const counts = new Map<string, number>();
  return entriesOf(journal, 'event-answered').find(({ at, result }) => {
    const event = attemptId({ ...at, attempt: 1 });
    return (
      result === 'accepted' && counts.set(event, (counts.get(event) ?? 0) + 1).get(event)! > MOST_ACCEPTED
    );
  })?.at.activity;
}

/** Dead letters that a fault has caused, and that a redrive has not brought back. */
export function leftDead(
  { deadLettered = [] }: Events,
  journal: Pick<Journal, 'entries' | 'plan' | 'baseline'>,
): string[] {
  if (journal.plan.faults.length === 0 || entriesOf(journal, 'redriven').length === 0) return [];
  return deadLettered.filter((event) => !journal.baseline?.deadLettered?.includes(withoutTrial(event)));
}

function check(reading: Events, journal: Journal): Breach[] {
  const redriven = entriesOf(journal, 'redriven').length > 0;
  const { committed, applied, deadLettered = [], state, consumer } = reading;
  const who = consumer ?? 'the consumer';
  const cause = (what: string): string => (consumer === undefined ? what : `${what}/${consumer}`);
  const compared = { expected: list(committed), observed: list(applied) };
  const lost = lostEvents(reading);
  const invented = applied.filter((event) => !committed.includes(event));

  const breaches = [
    lost.length > 0 && { title: `${who} never applied ${list(lost)}`, cause: cause('lost'), ...compared },
    invented.length > 0 && {
      title: `${list(invented)} was applied but never committed`,
      cause: cause('uncommitted'),
      ...compared,
    },
  ].filter((breach) => breach !== false);

  const dead = leftDead(reading, journal);
  if (breaches.length === 0 && dead.length > 0)
    return [
      { title: `${list(dead)} stayed a dead letter after a redrive`, cause: cause('left-dead'), ...compared },
    ];

  const due = redriven || deadLettered.length === 0;
  if (breaches.length > 0 || !due || !state || isDeepStrictEqual(state.producer, state.consumer))
    return breaches;
  return [
    {
      title: `the state of ${who} did not converge with the producer's${redriven ? ' after a redrive' : ''}`,
      expected: JSON.stringify(state.producer),
      observed: JSON.stringify(state.consumer),
      cause: cause('diverged'),
      explainedBy: [
        new Set(applied).size < applied.length && 'once',
        misordered(reading).length > 0 && 'ordered',
      ].filter((name) => name !== false),
    },
  ];
}

/** With no fault, a dead letter is the consumer's own doing, even if a redrive then got it through. */
function unexpectedDeadLetters(journal: Journal): Breach[] {
  const { plan, events = [], deadLetters = [] } = journal;
  const dead = [
    ...entriesOf(journal, 'redriven').flatMap((entry) => entry.events),
    ...events.flatMap(({ deadLettered = [] }) => deadLettered),
  ].filter((event) => !matchesAny(deadLetters, event));
  if (plan.faults.length > 0 || dead.length === 0) return [];
  const names = [...new Set(dead)];
  const patterns = names.map((name) => `'${name.replace(TRIAL_IDS, '*')}'`);
  return [
    {
      title: `with no fault, ${list(names)} became a dead letter`,
      expected: 'every event applied',
      observed: plural(names.length, 'dead letter'),
      cause: 'dead-letter',
      advice: `See why the consumer gave up. If it is meant to, add deadLetters: [${list(patterns)}] to the suite or the input.`,
    },
  ];
}

/** An outbox cannot list the event that never reached it, but the clean trial shows that one is due. */
function neverCommitted(journal: Journal): Breach[] {
  if (extraEvents(journal) >= 0) return [];
  const [expected, observed] = [
    list(journal.baseline!.committed!),
    list(journal.events!.flatMap(({ committed }) => committed)),
  ];
  return [
    {
      title: 'the saga completed without an event that the clean trial commits',
      expected,
      observed,
      cause: 'never-committed',
    },
  ];
}

export const delivered: Invariant = {
  name: 'delivered',
  description:
    'Every committed event is applied by its consumer or becomes a visible dead letter, and no uncommitted event is applied.',
  evidence: ({ events = [] }) => ({
    delivered: events.some(({ committed }) => committed.length > 0) || 'no event was committed',
  }),
  needs: ['events'],
  check(journal) {
    const { events = [] } = journal;
    const breaches = [
      ...entriesOf(journal, 'event-stuck').map(({ event, deliveries }) => ({
        title: `a corrupt ${event} is retried for ever`,
        expected: 'a dead letter',
        observed: `${deliveries} deliveries, and no end`,
        cause: 'poison',
      })),
      ...events.flatMap((reading) => check(reading, journal)),
      ...unexpectedDeadLetters(journal),
      ...neverCommitted(journal),
    ];
    if (breaches.length > 0 || !events.some(({ pending }) => pending > 0)) return breaches;

    const event = resentForEver(journal);
    if (!event) return { undecided: 'events were still pending when patience ran out' };
    const observed = `${MOST_ACCEPTED} more that were accepted, and no end`;
    return [
      {
        title: `${event} is sent for ever`,
        expected: 'one delivery that is accepted',
        observed,
        cause: 'resent',
      },
    ];
  },
  explain: explainDelivered,
};
