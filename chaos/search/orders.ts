// The further orders of events that the trial of a timing fault brings out.
import { wordsAt, type Switches } from '../core/fault-settings.js';
import { entriesOf, type EntryOf, type Journal } from '../core/journal.js';
import { sameAttempt, sameOccurrence, type Fault, type Plan, type Point } from '../core/plan.js';
import type { Place } from '../faults/fault-kind.js';
import { kindOf } from '../faults/kinds.js';
import { afterTimers, LAST } from '../faults/timing/hold-message.js';
import { roleOf } from '../operations/account.js';
import type { Candidate } from './candidates.js';
import { Races, someOfEach } from './races.js';

export const ORDERS = 'further orders of events';

/** Of the waits between timers, a message arrives in this many, and in the last. */
const MOST_WAITS = 2;

type Started = EntryOf<'attempt-started'>;

/** A fault that makes the activity fail for good, with no effect. */
function failure(journal: Journal, at: Point, switches: Switches): Fault[] {
  const role = roleOf(journal, at.activity);
  if (role === 'compensation') return [];
  if (role !== 'other' && switches.refuse !== false) return [{ kind: 'refuse', at, side: 'before' }];
  const { maximumAttempts } = entriesOf(journal, 'attempt-started').find((each) => sameAttempt(each.at, at))!;
  return maximumAttempts && switches.fail !== false
    ? [{ kind: 'fail', at, side: 'before', outage: true }]
    : [];
}

/** What happened while a fault held its message, and the first attempts that were under way meanwhile. */
function whileHeld(journal: Journal, index: number): Pick<Journal, 'entries'> & { attempts: Started[] } {
  const place = (type: string): number =>
    journal.entries.findIndex((entry) => entry.type === type && 'fault' in entry && entry.fault === index);
  const [from, to] = [place('fault-struck'), place('fault-fired')];
  if (to < 0) return { entries: [], attempts: [] };
  const over = entriesOf({ entries: journal.entries.slice(0, from) }, 'attempt-ran');
  const attempts = entriesOf({ entries: journal.entries.slice(0, to) }, 'attempt-started').filter(
    ({ at }) => at.attempt === 1 && !over.some((ran) => sameOccurrence(ran.at, at)),
  );
  return { entries: journal.entries.slice(from, to), attempts };
}

/** A message that came as late as it could has shown every moment at which it can come. */
function arrivals(journal: Journal, switches: Switches): Fault[][] {
  const [message, ...others] = journal.plan.faults as [Fault, ...Fault[]];
  const { kind, at } = message;
  const { entries, attempts } = whileHeld(journal, 0);
  const during = (started: Started): Fault[] => [{ kind, at, until: started.at }, ...others];
  if (others.length > 0)
    return someOfEach(attempts.filter((each) => roleOf(journal, each.at.activity) === 'compensation')).map(
      during,
    );

  // The last attempt of a run is where a message is most easily lost.
  const closing = entries.flatMap((entry, index) =>
    entry.type === 'run-closed' ? (attempts.findLast((each) => entries.indexOf(each) < index) ?? []) : [],
  );
  const timers = entriesOf({ entries }, 'timer-fired').length;
  const firstTimer = entries.findIndex(({ type }) => type === 'timer-fired');
  const beforeTimers = attempts.filter((each) => timers === 0 || entries.indexOf(each) < firstTimer);
  const waits = [...Array(timers).keys()].filter(
    (count) => (count < MOST_WAITS || count === timers - 1) && (count > 0 || beforeTimers.length > 0),
  );
  const lastStep = beforeTimers.findLast((each) =>
    ['step', 'read'].includes(roleOf(journal, each.at.activity)),
  );
  const failing = lastStep && kind === 'message-delay' ? failure(journal, lastStep.at, switches) : [];
  return [
    ...[...new Set([...someOfEach(attempts), ...closing.slice(0, MOST_WAITS)])].map(during),
    ...waits.map((count) => [{ kind, at, mode: afterTimers(count) }]),
    ...failing.map((fault) => [message, fault]),
  ];
}

/** A handler's first activity has overtaken the attempt during which its message came. It can be the slower, too. */
function slowHandler(journal: Journal, switches: Switches): Fault[][] {
  const { entries, plan } = journal;
  const [message] = plan.faults as [Fault];
  const arrived = entries.findIndex(({ type }) => type === 'fault-fired');
  const ended = entries.findIndex(
    (entry) => entry.type === 'attempt-ended' && sameAttempt(entry.at, message.until!),
  );
  const first = entriesOf(
    { entries: entries.slice(arrived, Math.max(arrived, ended)) },
    'attempt-started',
  ).find(({ local, at }) => !local && at.attempt === 1);
  if (!first || message.kind !== 'message-delay' || switches['slow-attempt'] === false) return [];
  return [[message, { kind: 'slow-attempt', at: first.at, side: 'before' }]];
}

/** Each other branch fails while this one is held. */
function failuresBeside(clean: Journal, slow: Fault, switches: Switches): Fault[][] {
  const races = new Races(clean);
  const held = races.holdable.find(({ at }) => sameAttempt(at, slow.at));
  return (held ? races.beside(held) : []).flatMap(({ at }) =>
    failure(clean, at, switches).map((fault) => [slow, fault]),
  );
}

/** The second saga pauses before each of its later attempts. */
function pauses({ plan: { faults }, second }: Journal): Fault[][] {
  const last = faults.at(-1)!;
  // The two ways in which a step fails set off the same compensations.
  if (!second || last.at.call || faults.some(({ outage }) => outage)) return [];
  return new Races(second).holdable
    .slice(1)
    .map(({ at }) => [...faults.slice(0, -1), { ...last, until: at }]);
}

/** Either saga loses a reply or has a step fail, once the two have met. */
function faultsInEither(journal: Journal, switches: Switches): Fault[][] {
  const { plan, second } = journal;
  const [meeting] = plan.faults as [Fault];
  if (!second || plan.faults.length > 1) return [];
  const steps = (own: Journal): Point[] =>
    new Races(own).holdable.flatMap(({ at }) => (roleOf(own, at.activity) === 'step' ? at : []));
  const lostReply = (at: Point): Fault[] =>
    switches.fail === false ? [] : [{ kind: 'fail', at, side: 'after' }];
  const inSecond = (fault: Fault): Fault => ({ ...fault, second: true });
  // The step at which it paused fails after the first saga has built on its earlier ones.
  if (meeting.until)
    return failure(second, meeting.until, switches).map((fault) => [meeting, inSecond(fault)]);

  const own = steps(journal);
  const held = entriesOf(journal, 'attempt-started').findIndex(({ at }) => sameAttempt(at, meeting.at));
  const later = entriesOf(journal, 'attempt-started')
    .slice(held)
    .flatMap(({ at }) => (own.includes(at) ? at : []));
  return [
    ...later.flatMap((at) => [
      ...lostReply(at),
      ...(sameAttempt(at, meeting.at) ? [] : failure(journal, at, switches)),
    ]),
    ...steps(second).flatMap((at) => [...lostReply(at), ...failure(second, at, switches)].map(inSecond)),
  ].map((fault) => [meeting, fault]);
}

/** An attempt that looks before it writes is retried, and its look does not show what it wrote. */
function staleRetries(clean: Journal, switches: Switches): Fault[][] {
  const starts = entriesOf(clean, 'attempt-started');
  const looks = entriesOf(clean, 'offer').filter(
    ({ kind, at, onRetry }) => onRetry && wordsAt(switches[kind] ?? false, at),
  );
  return someOfEach(looks).flatMap(({ kind, at }) => {
    const started = starts.find((each) => sameAttempt(each.at, at))!;
    if (switches.fail === false || started.past || at.attempt >= (started.maximumAttempts ?? Infinity))
      return [];
    return [
      [
        { kind: 'fail', at: started.at, side: 'after' },
        { kind, at: { ...at, attempt: at.attempt + 1 } },
      ],
    ];
  });
}

function faultsAfter(journal: Journal, clean: Journal, switches: Switches): Fault[][] {
  const { faults } = journal.plan;
  if (faults.length === 0) return staleRetries(clean, switches);
  const [first, last] = [faults[0]!, faults.at(-1)!];
  if (last.kind === 'second-saga')
    return [...(last.until ? [] : pauses(journal)), ...faultsInEither(journal, switches)];
  if (kindOf(first).target === 'message' && first.mode === LAST) return arrivals(journal, switches);
  if (faults.length > 1) return [];
  if (first.until) return slowHandler(journal, switches);
  return first.kind === 'slow-attempt' && first.side === 'before'
    ? failuresBeside(clean, first, switches)
    : [];
}

export function furtherOrders(journal: Journal, clean: Journal, switches: Switches = {}): Candidate[] {
  return faultsAfter(journal, clean, switches).map((faults) => {
    const { at, until } = faults.at(-1)!;
    const place: Place = {
      at: until ?? at,
      type: 'before',
      role: 'step',
      succeeded: true,
      retries: false,
      usesPool: false,
    };
    return { plan: { input: journal.plan.input, faults }, place };
  });
}

/** Whether a plan's trial may bring out further orders. */
export function hasTiming(faults: Fault[]): boolean {
  return faults.some((fault) => ['timing', 'message', 'start', 'world'].includes(kindOf(fault).target));
}

/** Whether the plan is one from which the search learns of the order of events that has the id `wanted`. */
export function mayLeadTo({ faults }: Plan, id: string, wanted: string): boolean {
  const stem = id.replace(new RegExp(`\\.${LAST}(\\+.*)?$`), '');
  return hasTiming(faults) && wanted.startsWith(`${stem}.`);
}
