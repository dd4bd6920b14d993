import { groupBy } from '../core/group-by.js';
import { entriesOf, type Entry, type EntryOf, type Journal } from '../core/journal.js';
import { attemptId, pointId, sameOccurrence, timerPoint, type Point } from '../core/plan.js';
import type { Place } from '../faults/fault-kind.js';
import { roleOf } from '../operations/account.js';
import { Races, someOfEach } from './races.js';

function typeOf(entry: Entry): Place['type'] | undefined {
  if (entry.type === 'attempt-started') return 'before';
  if (entry.type === 'attempt-ran') return 'after';
  if (entry.type === 'heartbeat') return 'heartbeat';
  return entry.type === 'call' ? entry.protocol : undefined;
}

function plainPlace(at: Point): Place {
  return { at, type: at.event!, role: 'event', succeeded: true, retries: false, usesPool: false };
}

/**
 * Where a further fault could land. Places that the trial had left behind when its last fault landed are
 * omitted: that combination is reached by adding the faults in the other order.
 */
export function placesOf(journal: Journal): Place[] {
  const { entries, plan } = journal;
  const injected = entriesOf(journal, 'fault-struck');
  const taken = new Set(
    injected.map(({ at, fault }) => `${pointId(at)}/${at.call ? '' : plan.faults[fault]!.side}`),
  );
  const last = injected.find(({ fault }) => fault === plan.faults.length - 1);
  const since = last ? entries.indexOf(last) : 0;

  const byAttempt = groupBy(entries, (entry) => ('at' in entry ? attemptId(entry.at) : ''));
  const races = new Races(journal);
  const partners = journal.second ? undefined : journal.partners;
  const { changes } = journal;
  const timers = someOfEach(
    entriesOf(journal, 'timer-fired').map((entry, index) => ({ entry, at: timerPoint(index + 1) })),
  );
  const messages = someOfEach(entriesOf(journal, 'message').filter(({ at }) => at.attempt === 1));

  function placeOf(entry: Entry & { at: Point }, type: Place['type'], index: number): Place | [] {
    const { at } = entry;
    const attempt = { entries: byAttempt.get(attemptId(at))! };
    const [started] = entriesOf(attempt, 'attempt-started');
    if (started?.past) return [];
    const [ended] = entriesOf(attempt, 'attempt-ended');
    // A parallel branch has no order against the fault, so all of it counts as still to come.
    const beside =
      last &&
      !last.at.event &&
      attemptId(at) !== attemptId(last.at) &&
      (!ended || entries.indexOf(ended) > since);
    if ((index < since && !beside) || taken.has(`${pointId(at)}/${at.call ? '' : type}`)) return [];

    const calls = entriesOf(attempt, 'call');
    const exchange = entriesOf(attempt, 'exchange').find((each) => pointId(each.at) === pointId(at));
    const holdable = races.holdable.includes(started!);
    return {
      at,
      type,
      role: roleOf(journal, at.activity),
      succeeded: entriesOf(attempt, 'attempt-ran')[0]?.result === 'ok',
      retries: at.attempt < (started?.maximumAttempts ?? Infinity),
      usesPool: calls.some(({ pooled }) => pooled),
      changes,
      ...(holdable && {
        holdable,
        partners,
        concurrent: type === 'before' && races.beside(started!).length > 0,
        beforeMessage: races.isBeforeMessage(at),
        timers: entriesOf(attempt, 'attempt-ran')[0]?.timers,
      }),
      ...(entry.type === 'call' && {
        writes: entry.writes,
        commits: entry.commits,
        onWire: entry.onWire,
        offers: entriesOf(attempt, 'offer').filter((each) => pointId(each.at) === pointId(at)),
        midway: entry !== calls[0],
        fits: exchange?.fits,
        model: exchange?.model,
      }),
    };
  }

  /** Events run beside the saga, so all of them count as still to come after a fault in an attempt. */
  function eventPlace({ at, relays, drifts, log }: EntryOf<'event'>, index: number): Place | [] {
    if ((last?.at.event && index < since) || injected.some((entry) => pointId(entry.at) === pointId(at)))
      return [];
    const lastFirst = entriesOf(journal, 'event').findLast(
      (each) => each.at.event === at.event && each.at.attempt === 1,
    );
    const followed = !sameOccurrence(lastFirst!.at, at);
    return {
      at,
      type: at.event!,
      role: 'event',
      succeeded: true,
      retries: true,
      usesPool: false,
      followed,
      relays,
      drifts,
      log,
    };
  }

  function messagePlace(entry: EntryOf<'message'>, index: number): Place | [] {
    const { at } = entry;
    if (index < since || !messages.includes(entry) || injected.some((each) => sameOccurrence(each.at, at)))
      return [];
    return { ...plainPlace(at), followed: entry !== messages.at(-1) };
  }

  function timerPlace(entry: Entry, index: number): Place | [] {
    const { at } = timers.find((each) => each.entry === entry) ?? {};
    if (!changes || !at || index < since || injected.some((each) => sameOccurrence(each.at, at))) return [];
    return { ...plainPlace(at), changes };
  }

  return entries.flatMap((entry, index) => {
    if (entry.type === 'message') return messagePlace(entry, index);
    if (entry.type === 'timer-fired') return timerPlace(entry, index);
    if (entry.type === 'event') return eventPlace(entry, index);
    const type = typeOf(entry);
    return type && 'at' in entry ? placeOf(entry, type, index) : [];
  });
}
