// A journal, cut down to what decides whether one trial can stand for another.
import { groupBy } from '../core/group-by.js';
import { entriesOf, perJournal, tokensIn, type Journal } from '../core/journal.js';
import { attemptId, faultId, type Point } from '../core/plan.js';
import { undosOf } from '../core/steps.js';
import { accountOf, roleOf } from '../operations/account.js';
import { callsOf, metFault, swallowedCall, type Operation } from '../operations/operation.js';
import {
  digest,
  distinct,
  formOf,
  hadOneChance,
  isLocal,
  lastFormOf,
  sorted,
  statesOf,
  things,
} from './operation-state.js';
import { Races } from './races.js';

/** What is spent against the suite's `budget`. */
export interface Cost {
  calls: number;
  tokens: number;
}

export interface OperationOutline {
  /** What it did, whatever its data: its retry policy, its calls, their answers, and the writes that landed. */
  form: string;
  /** The same of its last attempt alone. */
  lastForm: string;
  args?: string;
  metFault: boolean;
  /** Among the operations of its form, which are the rounds of a loop if there are many. */
  round: 'first' | 'middle' | 'last' | 'other';
  /** The id of the middle round, for one of the others in a long loop. */
  like?: string;
  /** Its form and round, its input and arguments, and what it has to undo. */
  identity: string;
  /** The same wherever a fault on it can lead to the same. */
  context: string;
  /** The same, whatever the input, wherever the saga came to it in the same way. Absent if each input has to be tried here. */
  past?: string;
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
  /** Its faults would have done the same as outages and as brief ones. */
  metOnce: boolean;
  attempts: number;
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

export const operationId = (at: Point): string => attemptId({ ...at, attempt: 1 });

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

function factsOf(
  operation: Operation,
): Pick<OperationOutline, 'args' | 'lastForm' | 'metFault' | 'attempts' | 'limited' | 'cost'> {
  const exchanges = callsOf([operation]).flatMap(({ exchange }) => exchange ?? []);
  return {
    args: operation.args,
    lastForm: lastFormOf(operation),
    metFault: metFault(operation),
    attempts: operation.attempts.length,
    limited: operation.attempts[0]!.started?.maximumAttempts !== undefined,
    cost: { calls: exchanges.length, tokens: exchanges.reduce((sum, { tokens }) => sum + tokens, 0) },
  };
}

function roundsOf(
  all: { id: string; form: string; operation: Operation }[],
): Map<string, Pick<OperationOutline, 'round' | 'like'>> {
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
  return rounds;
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
  // Only a single brief fault has to leave the outcome as it was.
  const isJudgedAlike = journal.plan.faults.length > 1 || outcome === journal.baseline?.outcome;
  // Here there is the most to undo, and what undoes it may depend on the input.
  const lastStep = operations.findLast(
    (each) => roles.get(each.activity) === 'step' && each.effects.length > 0,
  );
  const elsewhere = digest(distinct(faults.filter((fault) => !isLocal(fault)).map(faultId)));
  const ends: string[] = [];
  let soFar = elsewhere;
  const all = operations.map((operation) => {
    const form = formOf(operation, roles.get(operation.activity)!);
    const [swallowed, races] = [swallowedCall(operation) !== undefined, racing.has(operation)];
    const metOnce = isJudgedAlike && hadOneChance(operation);
    const states = statesOf(operation, form, swallowed || races, metOnce);
    const id = operationId(operation.at);
    const site = operation.attempts[0]!.started?.site;
    const past = races || operation === lastStep ? undefined : digest(soFar, id, site, form);
    const end = digest(id, site, operation.workflowSaw === 'value' ? states.retried : states.left);
    soFar = digest(soFar, end);
    ends.push(end);
    return { operation, id, form, swallowed, races, metOnce, past, ...states };
  });
  const ending = endingOf(journal);
  const state = digest(journal.plan.input, ending, elsewhere, ends.sort());

  const rounds = roundsOf(all);
  const standing = [...steps.values()].flatMap(({ name, standing }) => (standing.length > 0 ? name : []));
  let rest = digest(outcome, standing.sort());
  const outlined = all.reverse().map(({ operation, id, ...own }): [string, OperationOutline] => {
    const { activity, args, attempts } = operation;
    const { site } = attempts[0]!.started ?? {};
    const { round, like } = rounds.get(id)!;
    const identity = digest(own.form, round, journal.plan.input, args, toUndo.get(activity));
    const sequel = rest;
    rest = digest(own.form, site, toUndo.get(activity), rest);
    // Many failures lead to one line of the workflow, with the same compensations still to come.
    const isShared = site !== undefined && !own.races && roles.get(activity) === 'compensation';
    const context = isShared ? digest(identity, rest) : digest(state, id);
    const facts = { ...factsOf(operation), round, like };
    return [id, { ...own, ...facts, identity, context, sequel }];
  });
  const { calls = Infinity, tokens = Infinity } = journal.limits ?? {};
  const room = { calls: calls - entriesOf(journal, 'exchange').length, tokens: tokens - tokensIn(journal) };
  return { operations: new Map(outlined.reverse()), state, ending, outcome, room };
}

export const outlineOf = perJournal(outlineFor);
