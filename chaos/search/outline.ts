// A journal, cut down to what decides whether one trial can stand for another.
import { hash } from 'node:crypto';
import { groupBy } from '../core/group-by.js';
import { entriesOf, perJournal, tokensIn, type Journal } from '../core/journal.js';
import { attemptId, faultId, type Fault, type Point } from '../core/plan.js';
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
  /** The id of the middle round, for one of the others in a long loop. */
  like?: string;
  /** Its form and round, its input and arguments, and what it has to undo. */
  identity: string;
  /** The same wherever a fault on it can lead to the same. */
  context: string;
  /** The state in which its faults have left it, if retries absorbed them. */
  retried: string;
  /** That state if they did not: what the workflow saw, and which writes landed. */
  left: string;
  /** The operations that came after it, and the outcome. */
  sequel: string;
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

/** A few rounds of one activity may be different steps, as in a workflow that interprets a list of them. */
const LONGEST_SHORT_LOOP = 10;

const digest = (...parts: unknown[]): string => hash('sha1', JSON.stringify(parts), 'base64').slice(0, 16);
const sorted = (all: unknown[]): string[] => all.map((each) => JSON.stringify(each)).sort();
const distinct = (all: unknown[]): string[] => [...new Set(sorted(all))];

export const operationId = (at: Point): string => attemptId({ ...at, attempt: 1 });

/** A fault, whichever scheduling of its activity it lands on. */
export const faultForm = (fault: Fault): string => faultId({ ...fault, at: { ...fault.at, occurrence: 1 } });

/** All that it does shows in the attempts and calls of the operation that it hits. */
export function isLocal(fault: Fault): boolean {
  const { target, decisive, repeats, reorders, exclusive, service } = kindOf(fault);
  // What the others do depends on the calls of other operations, or changes their replies.
  if (service && !service.universal) return false;
  return ['call', 'attempt', 'worker'].includes(target) && !(decisive ?? repeats ?? reorders ?? exclusive);
}

function writesOf({ calls, commits }: Attempt): string[] {
  return [
    ...calls.flatMap(({ at, exchange, ended }) => {
      const state = exchange?.write?.unsure ? 'unsure' : (exchange?.applied ?? ended?.applied);
      return state ? `${at.call} ${state}` : [];
    }),
    ...commits.flatMap(({ changes }) => changes.map(({ table, kind }) => `${kind} ${table}`)),
  ].sort();
}

/** Of an attempt that was retried, only this is left. */
function landed(attempt: Attempt): unknown {
  const { ran, ended } = attempt;
  return [ran?.result, ran?.runs, ran?.changedLocally, ended?.result, writesOf(attempt)];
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

const faultsOf = ({ attempts }: Operation): Fault[] => attempts.flatMap(({ faults }) => faults);

/** It does more than fail a call or an attempt, so no other fault is of its class. */
const isUnique = (fault: Fault): boolean =>
  !isLocal(fault) ||
  kindOf(fault).target === 'worker' ||
  fault.kind === 'overlap' ||
  'service' in kindOf(fault);

function formOf(operation: Operation, role: string): string {
  const { activity, attempts, workflowSaw } = operation;
  const { local, maximumAttempts } = attempts[0]!.started ?? {};
  return digest(
    [activity, role, local, maximumAttempts, workflowSaw],
    [attempts.map(landed), answers(lastAttempt(operation)), things(operation)],
    distinct(faultsOf(operation).filter(isUnique).map(faultForm)),
  );
}

/** `isDelicate`: a fault may have changed its result, or the order of events, in a way of its own. */
function statesOf(
  operation: Operation,
  form: string,
  isDelicate: boolean,
): Pick<OperationOutline, 'retried' | 'left'> {
  const faults = faultsOf(operation);
  // What a fault on the workflow does shows in the sequel.
  const own = faults.filter(
    (fault) => isDelicate || (isUnique(fault) && kindOf(fault).target !== 'workflow'),
  );
  // Only a brief fault has to leave the outcome as it was.
  const isBrief = faults.every((fault) => !(fault.outage ?? kindOf(fault).decisive));
  const writes = distinct(operation.attempts.flatMap(writesOf));
  return {
    retried: digest(form, distinct(own.map(faultForm))),
    left: digest(operation.workflowSaw, things(operation), writes, isBrief, distinct(own.map(faultForm))),
  };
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
    const states = statesOf(operation, form, swallowed || races);
    return { operation, id: operationId(operation.at), form, swallowed, races, ...states };
  });
  const ending = endingOf(journal);
  const state = digest(
    [journal.plan.input, ending, distinct(faults.filter((fault) => !isLocal(fault)).map(faultId))],
    sorted(all.map((each) => [each.id, each.operation.workflowSaw === 'value' ? each.retried : each.left])),
  );

  const loops = groupBy(all, ({ form, operation }) => `${form} ${operation.attempts[0]!.started?.site}`);
  const rounds = new Map<string, Pick<OperationOutline, 'round' | 'like'>>();
  for (const loop of loops.values()) {
    const middle = loop[loop.length >> 1]!;
    for (const { id } of loop)
      rounds.set(id, { round: 'other', like: loop.length > LONGEST_SHORT_LOOP ? middle.id : undefined });
    rounds.set(middle.id, { round: 'middle' });
    rounds.set(loop.at(-1)!.id, { round: 'last' });
    rounds.set(loop[0].id, { round: 'first' });
  }

  const standing = [...steps.values()].flatMap(({ name, standing }) => (standing.length > 0 ? name : []));
  let rest = digest(outcome, standing.sort());
  const outlined = all.reverse().map(({ operation, id, ...own }): [string, OperationOutline] => {
    const { activity, args, attempts } = operation;
    const { site, maximumAttempts } = attempts[0]!.started ?? {};
    const { round, like } = rounds.get(id)!;
    const identity = digest(own.form, round, journal.plan.input, args, toUndo.get(activity));
    const sequel = rest;
    rest = digest(own.form, site, toUndo.get(activity), rest);
    // Many failures lead to one line of the workflow, with the same compensations still to come.
    const isShared = site !== undefined && !own.races && roles.get(activity) === 'compensation';
    const context = isShared ? digest(identity, rest) : digest(state, id);
    const limited = maximumAttempts !== undefined;
    return [id, { ...own, round, like, identity, context, sequel, limited, cost: costOf(operation) }];
  });
  const { calls = Infinity, tokens = Infinity } = journal.limits ?? {};
  const room = { calls: calls - entriesOf(journal, 'exchange').length, tokens: tokens - tokensIn(journal) };
  return { operations: new Map(outlined.reverse()), state, ending, outcome, room };
}

export const outlineOf = perJournal(outlineFor);
