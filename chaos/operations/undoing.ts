// Which of a step's effects its compensations undid, where no ledger says.
import { groupBy } from '../core/group-by.js';
import type { Journal } from '../core/journal.js';
import type { Doubt } from '../core/question.js';
import { matchesAny } from '../core/wildcard.js';
import { leftoversOf } from './leftovers.js';
import {
  attemptsOf,
  boundsOf,
  callsOf,
  countBefore,
  effectsOf,
  isNamed,
  isOfRequests,
  ranInCrowd,
  ranWell,
  wasSpoilt,
  type Call,
  type Effect,
  type Operation,
} from './operation.js';
import { returnedOtherwise } from './returned.js';
import { mayWrite, wasTaken } from './wire-effects.js';

interface Undoing {
  name: string;
  operations: Operation[];
  made: Effect[];
  /** The operations of its compensations, in order. */
  undoing: Operation[];
  /** The workflow began again from its start. */
  ranAgain: boolean;
}

/** `true` for sure, or else the doubt. */
type Undone = true | Doubt['topic'];

/** Of each write that a compensation never got through, its last try. */
export function writesAstray(undo: Operation, harmless: string[] = []): Call[] {
  const committed = attemptsOf([undo]).flatMap(({ commits }) => commits.map(({ at }) => at.call));
  const writes = callsOf([undo]).filter(
    (call) =>
      (mayWrite(call) || (call.sent.writes && wasSpoilt(call))) && !matchesAny(harmless, call.at.call!),
  );
  const gotThrough = (call: Call): boolean =>
    committed.includes(call.at.call) ||
    (call.sent.protocol.startsWith('http')
      ? wasTaken(call) !== false
      : !wasSpoilt(call) || (wasTaken(call) !== false && !call.sent.logged));
  return [...groupBy(writes, ({ at }) => at.call!).values()].flatMap((tries) =>
    tries.some(gotThrough) ? [] : tries.at(-1)!,
  );
}

/** A write that carries one of a step's idempotency keys, and so may have been answered as a repeat of that. */
export function keyReuse(step: Operation[]): (undo: Operation) => Call | undefined {
  const scope = ({ exchange, sent }: Call): string | undefined =>
    exchange?.write?.key && `${sent.service} ${exchange.write.key}`;
  const [used, ids] = [
    new Set(callsOf(step).map(scope)),
    new Set(effectsOf(step).flatMap(({ ids = [] }) => ids)),
  ];
  const hasOwnId = ({ exchange }: Call): boolean =>
    exchange?.write?.id !== undefined && !ids.has(exchange.write.id);
  return (undo) => callsOf([undo]).find((call) => scope(call) && used.has(scope(call)) && !hasOwnId(call));
}

/** Whether a compensation did its work: a write of its was accepted, and none went astray. */
function undoJudge(
  { harmless, baseline }: Journal,
  { name, operations, made }: Undoing,
): (undo: Operation) => Undone | false {
  const reusedKey = keyReuse(operations);
  const done = new Set(effectsOf(operations).map(({ thing }) => thing));
  const isPartial = Object.entries(baseline?.things?.[name] ?? {}).some(
    ([thing, { least }]) => least > 0 && !done.has(thing),
  );
  // A server that keeps a step's effect in a store has not undone it by saying so.
  const servers = new Set(
    made.every(({ basis }) => basis === 'store') ? made.map(({ service }) => service) : [],
  );
  const counts = (effect: Effect): boolean =>
    !isNamed(harmless, effect) && !(isOfRequests(effect.basis) && servers.has(effect.service));
  // A service may rightly not find the part that the step never came to.
  const notFound = ({ exchange }: Call): boolean =>
    isPartial && [404, 410].includes(exchange?.write?.status ?? 0);

  return (undo) => {
    if (ranInCrowd(undo)) return true;
    const astray = writesAstray(undo, harmless);
    if (astray.some(wasSpoilt) || undo.effects.some(({ partial }) => partial)) return false;
    const { least, most } = boundsOf(undo.effects.filter(counts));
    if (least > 0) return (astray.every(notFound) && !reusedKey(undo)) || 'unseen';
    if (most > 0) return 'unseen';
    return isPartial && undo.workflowSaw === 'value' && 'stays';
  };
}

/** The step's operations that one run of a compensation is meant for. Without a sign that it is for one, it is for all. */
function scopes({ operations, undoing }: Undoing): Map<Operation, Operation[]> {
  const byArgs = groupBy(operations, ({ args }) => args ?? '');
  const places = operations.map(({ place }) => place);
  const rounds = groupBy(undoing, (undo) => `${undo.activity} ${countBefore(places, undo.place)}`);
  return new Map(
    [...rounds.values()].flatMap((round) => {
      const requests = new Map(
        [...new Set(round.map(({ args }) => args))].map((args, index) => [args, index]),
      );
      const earlier = operations.filter(({ place, effects }) => place < round[0].place && effects.length > 0);
      const latestFirst = [...groupBy(earlier, ({ args, place }) => args ?? `${place}`).values()].reverse();
      const isPaired = byArgs.size > 1 && round.some(({ args }) => args !== undefined && byArgs.has(args));
      return round.map((undo): [Operation, Operation[]] => {
        if (isPaired) return [undo, byArgs.get(undo.args!) ?? []];
        return [undo, requests.size > 1 ? (latestFirst[requests.get(undo.args)!] ?? []) : operations];
      });
    }),
  );
}

/** The runs of unseen compensations that surely had something to undo, and whose result casts doubt on that. */
function doubtedByResult(
  { baseline }: Journal,
  { operations }: Undoing,
  scoped: Map<Operation, Operation[]>,
): Set<Operation> {
  // Where a step failed, only its arguments tell which run was for it, and so had nothing to undo.
  const allRan = operations.every(ranWell);
  const judged = [...scoped].flatMap(([undo, scope]) =>
    undo.effects.length > 0 &&
    undo.effects.every(({ basis }) => basis === 'unseen') &&
    scope.some((each) => ranWell(each) && (allRan || each.args === undo.args))
      ? undo
      : [],
  );
  return new Set(
    [...groupBy(judged, ({ activity }) => activity)].flatMap(([activity, undos]) => {
      const items = [...groupBy(undos, ({ args }) => args ?? '').values()];
      return items.filter((own) => returnedOtherwise(own, items, baseline?.returned?.[activity])).flat();
    }),
  );
}

/** When a compensation acted, or else when it found nothing to do. */
function actedAt(undo: Operation): number {
  const places = undo.effects.map(({ place }) => place);
  return places.length > 0
    ? Math.max(...places)
    : (undo.attempts.findLast(({ ran }) => ran?.result === 'ok')?.ran?.place ?? Infinity);
}

export function undoneEffects(
  journal: Journal,
  step: Undoing,
): { undone: Map<Effect, Undone>; late: boolean; overdrawn: boolean; oddResult: boolean } {
  const { name, undoing, ranAgain } = step;
  const made = new Set(step.made);
  const answers = new Map<Effect, Map<string, Undone>>();
  const didUndo = undoJudge(journal, step);
  let late = false;
  const scoped = scopes(step);
  const doubted = doubtedByResult(journal, step, scoped);
  for (const [undo, scope] of scoped) {
    const [did, at] = [didUndo(undo), actedAt(undo)];
    const answer = did && doubted.has(undo) ? 'unseen' : did;
    // A compensation that sent nothing, or was refused, is itself the mistake.
    const reachedService =
      undo.effects.length + callsOf([undo]).length > 0 && writesAstray(undo).length === 0;
    for (const operation of scope) {
      const isRedone =
        operation.place > undo.place && (ranAgain || operation.follows.includes(undo.activity));
      for (const effect of operation.effects.filter((each) => made.has(each))) {
        const given = answers.get(effect) ?? answers.set(effect, new Map()).get(effect)!;
        if (effect.place > at) late ||= reachedService && !isRedone && !effect.doubt;
        else if (answer && given.get(undo.activity) !== true) given.set(undo.activity, answer);
      }
    }
  }

  const undo = journal.steps[name];
  const back = effectsOf(undoing).filter((effect) => !isNamed(journal.harmless, effect));
  const { left, untouched, overdrawn } = leftoversOf(step.made, back, journal.baseline?.things?.[name]);
  const wasSeenWhole = !undoing.some(ranInCrowd);
  const undone = new Map<Effect, Undone>();
  for (const [effect, given] of answers) {
    const all = [...given.values()];
    if (left.has(effect) || all.length < (Array.isArray(undo) ? undo.length : 1)) continue;
    const answer =
      !Array.isArray(undo) && all.includes(true) ? true : (all.find((each) => each !== true) ?? true);
    undone.set(effect, answer === true && wasSeenWhole && untouched.has(effect) ? 'stays' : answer);
  }
  return { undone, late, overdrawn, oddResult: doubted.size > 0 };
}
