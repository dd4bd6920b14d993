// What a faulted trial is compared with.
import { hash } from 'node:crypto';
import type { Baseline, Returned, UsualThing, UsualThings } from '../core/baseline.js';
import { groupBy } from '../core/group-by.js';
import { entriesOf, schedulingsOf, withoutTrial, type Journal } from '../core/journal.js';
import { unique, uniqueIfAny } from '../core/unique.js';
import { accountOf } from './account.js';
import { isInLedger } from './effects.js';
import { attemptsOf, boundsOf, callsOf, effectsOf, type Effect, type Operation } from './operation.js';
import { messagesIn, timersIn } from './other-way.js';
import { inCommon, resultsOf } from './returned.js';
import { byThing } from './steps.js';

/** Every journal holds its baseline, so a longer list of contents is hashed. */
const SHORT = 200;

/** Equal for effects that were asked for with the same contents, each as often, in whichever order. */
export function contentOf(effects: Effect[]): string | undefined {
  if (effects.some(({ content }) => content === undefined)) return undefined;
  const alike = groupBy(effects, ({ content }) => content!);
  const contents = [...alike.keys()].sort();
  const counts = contents.map((content) => boundsOf(alike.get(content)!).least || 1);
  // Where each is sent equally often, the number of effects already says how often.
  const text = [...contents, ...(unique(counts).length > 1 ? counts : [])].join();
  return text.length > SHORT ? hash('sha256', text) : text;
}

function thingsOf(operations: Operation[]): UsualThings {
  const each = operations.map(({ effects }) => byThing(effects));
  return Object.fromEntries(
    [...byThing(effectsOf(operations))].map(([thing, effects]) => {
      const [{ basis, at, amount }] = effects;
      const ids = unique(effects.flatMap(({ ids = [] }) => ids));
      const usual: UsualThing = {
        ...{ basis: basis as UsualThing['basis'], ...boundsOf(effects), call: at.call, amount },
        each: Math.max(...each.map((own) => own.get(thing)?.length ?? 0)),
        content: contentOf(effects),
        ids: ids.length > 0 ? ids : undefined,
      };
      return [thing, usual];
    }),
  );
}

function returnedBy(byActivity: Map<string, Operation[]>): Record<string, Returned> {
  return Object.fromEntries(
    [...byActivity].flatMap(([name, own]) => {
      const results = resultsOf(own);
      return results.length > 0 ? [[name, results.reduce(inCommon)]] : [];
    }),
  );
}

export function baselineOf(journal: Journal): Baseline {
  const { operations, byActivity, steps, outcome, turned } = accountOf(journal);
  const durationsMs: Record<string, number> = {};
  for (const { at, started, ended } of attemptsOf(operations))
    durationsMs[at.activity] = Math.max(
      durationsMs[at.activity] ?? 0,
      started && ended ? ended.ms - started.ms : 0,
    );
  const calls: Record<string, number> = {};
  for (const { at } of callsOf(operations))
    calls[`${at.activity} ${at.call}`] = Math.max(calls[`${at.activity} ${at.call}`] ?? 0, at.nth!);
  const [deadLettered, committed] = (['deadLettered', 'committed'] as const).map((key) =>
    journal.events?.flatMap((reading) => reading[key] ?? []).map(withoutTrial),
  );
  const observed = [...byActivity].filter(
    ([name, own]) => !isInLedger(journal, name) && effectsOf(own).length > 0,
  );
  return {
    outcome,
    done: [...steps.values()].flatMap(({ name, basis, made }) =>
      made.slice(0, basis === 'ledger' ? Infinity : 1).map(() => name),
    ),
    undone: uniqueIfAny(
      [...steps.values()].flatMap(({ name, undone, standing }) =>
        outcome === 'completed' && undone && standing.length === 0 ? name : [],
      ),
    ),
    things: Object.fromEntries(observed.map(([name, own]) => [name, thingsOf(own)])),
    returned: returnedBy(byActivity),
    deadLettered,
    committed,
    schedulings: schedulingsOf(journal),
    calls,
    durationsMs,
    polls: uniqueIfAny(
      entriesOf(journal, 'attempt-started').flatMap(({ at }) => (at.attempt > 1 ? at.activity : [])),
    ),
    turnedAt: uniqueIfAny(turned.map(({ activity }) => activity)),
    timers: timersIn(journal) || undefined,
    waitsMs: journal.open?.waitsMs,
    messages: messagesIn(journal),
  };
}

function widened(one: UsualThing | undefined, other: UsualThing | undefined): UsualThing {
  if (!one || !other) return { ...(one ?? other)!, least: 0, content: undefined };
  return {
    ...one,
    // A number that moves by something else each time may be a clock, and need not move at all.
    least: one.amount === other.amount ? Math.min(one.least, other.least) : 0,
    most: Math.max(one.most, other.most),
    each: Math.max(one.each, other.each),
    content: one.content === other.content ? one.content : undefined,
  };
}

function merged<T>(
  one: Record<string, T> = {},
  other: Record<string, T> = {},
  merge: (a?: T, b?: T) => T,
): Record<string, T> {
  return Object.fromEntries(
    Object.keys({ ...one, ...other }).map((key) => [key, merge(one[key], other[key])]),
  );
}

/** Adds to a baseline what a further clean trial shows to vary, such as a token that only the first one fetches. */
export function widen(baseline: Baseline, other: Baseline): Baseline {
  const polls = uniqueIfAny([...(baseline.polls ?? []), ...(other.polls ?? [])]);
  const erratic = [...(baseline.erratic ?? []), ...(other.erratic ?? [])];
  if (baseline.outcome !== other.outcome)
    return {
      ...baseline,
      polls,
      erratic: uniqueIfAny([...erratic, ...(baseline.turnedAt ?? []), ...(other.turnedAt ?? [])]),
    };
  const things = merged(baseline.things, other.things, (one, two) => merged(one, two, widened));
  const returned = merged(baseline.returned, other.returned, (one, two) =>
    inCommon((one ?? two)!, (two ?? one)!),
  );
  return { ...baseline, things, returned, polls, erratic: uniqueIfAny(erratic) };
}
