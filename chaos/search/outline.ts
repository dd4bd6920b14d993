// A journal, cut down to what decides whether one trial can stand for another.
import { hash } from 'node:crypto';
import { groupBy } from '../core/group-by.js';
import { entriesOf, perJournal, tokensIn, type Journal } from '../core/journal.js';
import { attemptId, faultId, TRIAL_IDS, type Fault, type Point } from '../core/plan.js';
import { undosOf } from '../core/steps.js';
import { kindOf } from '../faults/kinds.js';
import { accountOf, roleOf } from '../operations/account.js';
import {
  callsOf,
  lastAttempt,
  swallowedCall,
  type Attempt,
  type Operation,
} from '../operations/operation.js';
import { Races } from './races.js';

/** What is spent against the suite's `budget`. */
export interface Cost {
  calls: number;
  tokens: number;
}

export interface OperationOutline {
  /** What it did, whatever its data: its retry policy, its calls, their answers, and the writes that landed. */
  form: string;
  /** Among the operations of its form, which are the rounds of a loop if there are many. */
  round: 'first' | 'middle' | 'last' | 'other';
  /** The id of the middle round, for one of the others. */
  like?: string;
  /** Its form and round, its arguments, and what it has to undo. */
  identity: string;
  /** The same wherever a fault on it can lead to the same. */
  context: string;
  /** The state in which its faults have left it. */
  faultClass: string;
  /** The workflow may have been given a wrong result. */
  swallowed: boolean;
  /** If it took longer, a branch or a message could overtake it. */
  races: boolean;
  limited: boolean;
  cost: Cost;
}

export interface Outline {
  /** By `operationId`, in the order that they began. */
  operations: Map<string, OperationOutline>;
  /** The same for two trials in which every operation was left in the same state. */
  state: string;
  /** The same for two trials that differ only by faults that retries absorbed. */
  ending: string;
  outcome: string;
  /** What the budget has left. */
  room: Cost;
}

const digest = (...parts: unknown[]): string => hash('sha1', JSON.stringify(parts), 'base64').slice(0, 16);
const sorted = (all: unknown[]): string[] => all.map((each) => JSON.stringify(each)).sort();
const distinct = (all: unknown[]): string[] => [...new Set(sorted(all))];

export const operationId = (at: Point): string => attemptId({ ...at, attempt: 1 });

/** A fault, whichever scheduling of its activity it lands on. */
export const faultForm = (fault: Fault): string => faultId({ ...fault, at: { ...fault.at, occurrence: 1 } });

/** All that it does shows in the attempts and calls of the operation that it hits. */
export function isLocal(fault: Fault): boolean {
  const { target, decisive, repeats, reorders, exclusive } = kindOf(fault);
  return ['call', 'attempt', 'worker'].includes(target) && !(decisive ?? repeats ?? reorders ?? exclusive);
}

/** Of an attempt that was retried, only this is left. */
function landed({ calls, commits, ran, ended }: Attempt): unknown {
  return [
    [ran?.result, ran?.runs, ran?.changedLocally, ended?.result],
    sorted(
      calls.flatMap(({ at, exchange, ended }) => {
        const state = exchange?.write?.unsure ? 'unsure' : (exchange?.applied ?? ended?.applied);
        return state ? `${at.call} ${state}` : [];
      }),
    ),
    sorted(commits.flatMap(({ changes }) => changes.map(({ table, kind }) => `${kind} ${table}`))),
  ];
}

function answers({ calls }: Attempt): unknown {
  return sorted(
    calls.map(({ at, sent, exchange, ended }) => [
      [at.call, sent.protocol, sent.service, sent.writes, sent.commits, sent.pooled],
      [sent.idempotency && (sent.idempotency.hasRunId ?? 'key'), Boolean(exchange?.write?.key)],
      [exchange?.status, Boolean(exchange?.write?.id), exchange?.garbage, ended?.error !== undefined],
    ]),
  );
}

const things = ({ effects }: Operation): string[] =>
  distinct(effects.map(({ thing, doubt }) => [thing, doubt]));

function formOf(operation: Operation, role: string): string {
  const { activity, attempts, workflowSaw } = operation;
  const { local, maximumAttempts } = attempts[0]!.started ?? {};
  // These do more than fail a call or an attempt, so no other fault is of their class.
  const unlike = attempts
    .flatMap(({ faults }) => faults)
    .filter((fault) => !isLocal(fault) || kindOf(fault).target === 'worker' || fault.kind === 'overlap');
  return digest(
    [activity, role, local, maximumAttempts, workflowSaw],
    [attempts.map(landed), answers(lastAttempt(operation)), things(operation)],
    distinct(unlike.map(faultForm)),
  );
}

/** A workflow may choose its way by the error, or by a result that a fault has changed. */
function classOf(operation: Operation, form: string, swallowed: boolean, races: boolean): string {
  const faults = operation.attempts.flatMap((attempt) => attempt.faults);
  const error = lastAttempt(operation)
    .ended?.error?.replace(TRIAL_IDS, '')
    .replace(/[\da-f-]{8,}|\d{4,}/g, '');
  const forms = swallowed || races ? distinct(faults.map(faultForm)) : [];
  return digest(form, error, forms, faults.some(({ outage }) => outage));
}

function racingIn(journal: Journal, operations: Operation[]): Set<Operation> {
  const races = new Races(journal);
  const ends = new Map(
    journal.entries.flatMap((entry, place) =>
      entry.type === 'attempt-ended' ? [[operationId(entry.at), place] as const] : [],
    ),
  );
  const endOf = (operation: Operation): number => ends.get(operationId(operation.at)) ?? Infinity;
  const racing = new Set(operations.filter(({ at }) => races.isBeforeMessage(at)));
  let latest: Operation | undefined;
  for (const operation of operations) {
    if (latest && (endOf(latest) > operation.place || !operation.follows.includes(latest.activity)))
      racing.add(latest).add(operation);
    if (!latest || endOf(operation) > endOf(latest)) latest = operation;
  }
  return racing;
}

function endingOf(journal: Journal): string {
  const { operations, outcome } = accountOf(journal);
  return digest(
    [outcome, journal.left, entriesOf(journal, 'timer-fired').length],
    sorted(operations.map((each) => [operationId(each.at), each.workflowSaw, things(each)])),
    sorted((journal.effects ?? []).map(({ step, type }) => [step, type])),
    (journal.events ?? []).map(({ applied, deadLettered }) => [applied.length, deadLettered?.length]),
  );
}

function costOf(operation: Operation): Cost {
  const exchanges = callsOf([operation]).flatMap(({ exchange }) => exchange ?? []);
  return { calls: exchanges.length, tokens: exchanges.reduce((sum, { tokens }) => sum + tokens, 0) };
}

function outlineFor(journal: Journal): Outline {
  const { operations, byActivity, steps, outcome, faults } = accountOf(journal);
  const racing = racingIn(journal, operations);
  const names = [...byActivity.keys()];
  const roles = new Map(names.map((name) => [name, roleOf(journal, name)]));
  const undone = groupBy(
    names.flatMap((name) => undosOf(journal.steps, name).map((undo) => ({ undo, name }))),
    ({ undo }) => undo,
  );
  const toUndo = new Map(
    [...undone].map(([undo, own]) => [
      undo,
      distinct(own.flatMap(({ name }) => byActivity.get(name)!.map(things))),
    ]),
  );
  const all = operations.map((operation) => {
    const form = formOf(operation, roles.get(operation.activity)!);
    const [swallowed, races] = [swallowedCall(operation) !== undefined, racing.has(operation)];
    const faultClass = classOf(operation, form, swallowed, races);
    return { operation, id: operationId(operation.at), form, swallowed, races, faultClass };
  });
  const ending = endingOf(journal);
  const state = digest(
    [journal.plan.input, ending, sorted(all.map(({ id, faultClass }) => [id, faultClass]))],
    distinct(faults.filter(({ at }) => at.event).map(faultId)),
  );

  const loops = groupBy(all, ({ form, operation }) => `${form} ${operation.attempts[0]!.started?.site}`);
  const rounds = new Map<string, Pick<OperationOutline, 'round' | 'like'>>();
  for (const loop of loops.values()) {
    const middle = loop[loop.length >> 1]!;
    for (const { id } of loop) rounds.set(id, { round: 'other', like: middle.id });
    rounds.set(middle.id, { round: 'middle' });
    rounds.set(loop.at(-1)!.id, { round: 'last' });
    rounds.set(loop[0].id, { round: 'first' });
  }

  const standing = [...steps.values()].flatMap(({ name, standing }) => (standing.length > 0 ? name : []));
  let rest = digest(journal.plan.input, outcome, standing.sort());
  const outlined = all.reverse().map(({ operation, id, ...own }): [string, OperationOutline] => {
    const { activity, args, attempts } = operation;
    const { site, maximumAttempts } = attempts[0]!.started ?? {};
    const { round, like } = rounds.get(id)!;
    const identity = digest(own.form, round, args, toUndo.get(activity));
    rest = digest(own.form, site, toUndo.get(activity), rest);
    // Many failures lead to one line of the workflow, with the same compensations still to come.
    const isShared = site !== undefined && !own.races && roles.get(activity) === 'compensation';
    const context = isShared ? digest(identity, rest) : digest(state, id);
    const limited = maximumAttempts !== undefined;
    return [id, { ...own, round, like, identity, context, limited, cost: costOf(operation) }];
  });
  const { calls = Infinity, tokens = Infinity } = journal.limits ?? {};
  const room = { calls: calls - entriesOf(journal, 'exchange').length, tokens: tokens - tokensIn(journal) };
  return { operations: new Map(outlined.reverse()), state, ending, outcome, room };
}

export const outlineOf = perJournal(outlineFor);
