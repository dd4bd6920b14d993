import type { Limits } from '../core/exchange-record.js';
import { entriesOf, tokensIn, type Journal } from '../core/journal.js';
import { MOST_INJECTIONS, pointId, sameAttempt, sameOccurrence, type Point } from '../core/plan.js';
import type { Breach } from '../core/verdict.js';
import { explainBudget } from './explain/explain-budget.js';
import type { Invariant } from './invariant.js';

/** Timers round. */
const EARLY_MS = 50;

const count = (value: number): string => Math.round(value).toLocaleString('en');

function overdue(journal: Journal): Breach | undefined {
  const { at, overdueMs, model } = entriesOf(journal, 'exchange').find((entry) => entry.overdueMs) ?? {};
  if (!at) return undefined;
  return {
    title: `${at.activity} has no deadline for the body of ${at.call}`,
    expected: `it to hang up after ${count(journal.limits![model ? 'modelMs' : 'callMs']!)} ms`,
    observed: `it still waited after ${count(overdueMs!)} ms`,
    cause: 'deadline',
    step: at.activity,
  };
}

/** Temporal's own attempts are the workflow's choice, and may rightly have no limit. */
function stacked(journal: Journal): Breach | undefined {
  const failed = entriesOf(journal, 'exchange').filter(({ spoilt }) => spoilt);
  for (const { at } of failed) {
    const own = failed.filter((other) => sameOccurrence(other.at, at) && other.at.call === at.call);
    // A call to a replica, or another request to the same path, is no retry.
    const byAttempt = new Map<number, number>();
    for (const {
      at: { attempt },
      origin,
      request,
    } of own) {
      const same = own.filter(
        (other) => other.at.attempt === attempt && other.origin === origin && other.request === request,
      );
      // Nor is the second run of an attempt that we ran twice.
      const ran = entriesOf(journal, 'attempt-ran').find((each) => sameAttempt(each.at, { ...at, attempt }));
      byAttempt.set(
        attempt,
        Math.max(byAttempt.get(attempt) ?? 0, Math.ceil(same.length / (ran?.runs ?? 1))),
      );
    }
    const [attempts, tries] = [byAttempt.size, [...byAttempt.values()].reduce((sum, each) => sum + each)];
    if (tries <= Math.max(attempts, journal.limits?.tries ?? Infinity)) continue;
    return {
      title: `${at.activity} retries ${at.call} by itself, under Temporal's retries`,
      expected: `at most ${journal.limits!.tries} tries`,
      observed: `${tries} tries in ${attempts} attempts`,
      cause: 'tries',
      step: at.activity,
    };
  }
}

function impatient(journal: Journal): Breach | undefined {
  const exchanges = entriesOf(journal, 'exchange');
  const place = (type: 'call' | 'call-ended', at: Point): number =>
    journal.entries.findIndex((entry) => entry.type === type && pointId(entry.at) === pointId(at));
  for (const { at, origin, clockMs, coolDownMs = 0 } of exchanges.filter((entry) => entry.coolDownMs)) {
    // A call that was already under way, or that follows a lost attempt, cannot have heard of the pause.
    const lost = entriesOf(journal, 'attempt-ended').some(
      (end) => sameAttempt(end.at, at) && end.result === 'lost',
    );
    const heard = place('call-ended', at);
    if (lost || heard < 0) continue;
    const early = exchanges.find(
      (next) =>
        next.at.activity === at.activity &&
        next.at.call === at.call &&
        next.origin === origin &&
        place('call', next.at) > heard &&
        next.clockMs < clockMs + coolDownMs - EARLY_MS,
    );
    if (!early) continue;
    // A further fault on the attempt or its workflow takes the place of the answer that asked for the pause.
    const began = journal.entries.findIndex(
      (each) => each.type === 'attempt-started' && sameAttempt(each.at, at),
    );
    const between = { entries: journal.entries.slice(began, place('call', early.at)) };
    if (entriesOf(between, 'fault-struck').some((fault) => !fault.at.call && !fault.at.event)) continue;
    return {
      title: `${at.activity} ignores Retry-After`,
      expected: `a pause of ${count(coolDownMs)} ms before the next ${at.call}`,
      observed: `${count(early.clockMs - clockMs)} ms, at its real waits`,
      cause: 'cool-down',
      step: at.activity,
    };
  }
}

function overdrawn(journal: Journal): Breach | undefined {
  const { limits = {}, events = [], plan } = journal;
  const exchanges = entriesOf(journal, 'exchange');
  const spent = {
    calls: exchanges.length,
    tokens: tokensIn(journal),
    hops: new Set(events.flatMap(({ committed }) => committed)).size,
    bytes: Math.max(0, ...exchanges.map(({ bytes }) => bytes)),
  };
  const breach = { title: 'the saga overdrew its budget', cause: 'overdrawn' };
  for (const what of ['calls', 'tokens', 'hops', 'bytes'] as const) {
    if (spent[what] > (limits[what] ?? Infinity))
      return { ...breach, expected: `at most ${count(limits[what]!)} ${what}`, observed: count(spent[what]) };
  }
  const hits = (index: number): number =>
    entriesOf(journal, 'fault-struck').filter(({ fault, at }) => fault === index && at.call).length;
  const endless = plan.faults.find(({ outage }, index) => !outage && hits(index) > MOST_INJECTIONS);
  return (
    endless && {
      ...breach,
      expected: 'it to give up',
      observed: `over ${MOST_INJECTIONS} calls that met ${endless.kind}`,
    }
  );
}

function evidence(journal: Journal): Record<string, true | string> {
  const exchanges = entriesOf(journal, 'exchange');
  const called = exchanges.length > 0 || 'no HTTP call was seen';
  const stalled = (ofModel: boolean): true | string =>
    exchanges.some(({ stalled, model }) => stalled && model === ofModel) || 'no such reply was stalled';
  const counted: Record<keyof Limits, true | string> = {
    calls: called,
    bytes: called,
    tokens: tokensIn(journal) > 0 || 'no reply of a known model API was seen, so no token was counted',
    hops: journal.events?.some(({ committed }) => committed.length > 0) || 'no event was committed',
    tries: exchanges.some(({ spoilt }) => spoilt) || 'no reply was made to fail',
    callMs: stalled(false),
    modelMs: stalled(true),
  };
  const parts = Object.entries(counted).filter(([key]) => journal.limits?.[key as keyof Limits]);
  const paused = exchanges.some(({ coolDownMs }) => coolDownMs) || 'no limit is set';
  return {
    budget:
      parts.length === 0 ? paused : parts.some(([, seen]) => seen === true) || 'nothing was counted for it',
    ...Object.fromEntries(parts.map(([key, seen]) => [`budget.${key}`, seen])),
  };
}

/** Measured at the interceptor. Only the first breach is given, since the later ones tend to follow from it. */
export const budget: Invariant = {
  name: 'budget',
  description:
    'The saga stays within its limits on calls, retries, tokens and waiting, and obeys Retry-After.',
  evidence,
  needs: ['intercept'],
  explains: ['recovers'],
  check: (journal) =>
    [overdue(journal) ?? stacked(journal) ?? impatient(journal) ?? overdrawn(journal) ?? []].flat(),
  explain: explainBudget,
};
