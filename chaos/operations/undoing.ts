// Which of a step's effects its compensations undid, where no ledger says.
import { groupBy } from '../core/group-by.js';
import type { Journal } from '../core/journal.js';
import type { Doubt } from '../core/question.js';
import { matchesAny } from '../core/wildcard.js';
import {
  attemptsOf,
  boundsOf,
  callsOf,
  effectsOf,
  ranInCrowd,
  wasSpoilt,
  type Call,
  type Effect,
  type Operation,
} from './operation.js';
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

/** A server that keeps a step's effect in a store has not undone it by saying so. */
function ownEffects(undo: Operation, { operations, made }: Undoing): Effect[] {
  const stored = new Set(made.flatMap(({ basis, at }) => (basis === 'store' && at.call) || []));
  const servers = new Set(
    callsOf(operations).flatMap(({ at, sent }) => (stored.has(at.call!) && sent.service) || []),
  );
  const toThose = new Set(
    callsOf([undo]).flatMap(({ at, sent }) => (servers.has(sent.service!) ? at.call : [])),
  );
  const allStored = made.every(({ basis }) => basis === 'store');
  return undo.effects.filter(({ basis, thing }) => !(allStored && basis === 'wire' && toThose.has(thing)));
}

/** A write that carries an earlier one's idempotency key, and so may have been answered as a repeat of that. */
export function sharedKey(later: Operation[], earlier: Operation[]): Call | undefined {
  const scope = ({ exchange, sent }: Call): string | undefined =>
    exchange?.write?.key && `${sent.service} ${exchange.write.key}`;
  const used = new Set(callsOf(earlier).map(scope));
  const hasOwnId = ({ exchange }: Call): boolean =>
    exchange?.write?.id !== undefined &&
    !effectsOf(earlier).some(({ ids }) => ids?.includes(exchange.write!.id!));
  return callsOf(later).find((call) => scope(call) && used.has(scope(call)) && !hasOwnId(call));
}

/** Whether a compensation did its work: a write of its was accepted, and none went astray. */
function didUndo({ harmless = [], baseline }: Journal, undo: Operation, step: Undoing): Undone | false {
  if (ranInCrowd(undo)) return true;
  const astray = writesAstray(undo, harmless);
  if (astray.some(wasSpoilt)) return false;
  const { least, most } = boundsOf(
    ownEffects(undo, step).filter(({ at }) => !matchesAny(harmless, at.call ?? '')),
  );
  const isPartial = Object.entries(baseline?.things?.[step.name] ?? {}).some(
    ([thing, usual]) =>
      usual.least > 0 && !effectsOf(step.operations).some((effect) => effect.thing === thing),
  );
  // A service may rightly not find the part that the step never came to.
  const notFound = ({ exchange }: Call): boolean =>
    isPartial && [404, 410].includes(exchange?.write?.status ?? 0);
  if (least > 0) return (astray.every(notFound) && !sharedKey([undo], step.operations)) || 'unseen';
  if (most > 0) return 'unseen';
  return isPartial && callsOf([undo]).length > 0 && undo.workflowSaw === 'value' && 'stays';
}

/** The step's operations that one run of a compensation is meant for. Without a sign that it is for one, it is for all. */
function scopes({ operations, undoing }: Undoing): Map<Operation, Operation[]> {
  const byArgs = groupBy(operations, ({ args }) => args ?? '');
  const byId = new Map(
    operations.flatMap((each) =>
      each.effects.flatMap(({ ids = [] }) => ids.map((id) => [id, each] as const)),
    ),
  );
  const rounds = groupBy(
    undoing,
    (undo) => `${undo.activity} ${operations.filter(({ place }) => place < undo.place).length}`,
  );
  return new Map(
    [...rounds.values()].flatMap((round) => {
      const requests = [...new Set(round.map(({ args }) => args))];
      const earlier = operations.filter(({ place, effects }) => place < round[0].place && effects.length > 0);
      const latestFirst = [...groupBy(earlier, ({ args, place }) => args ?? `${place}`).values()].reverse();
      const isPaired = byArgs.size > 1 && round.some(({ args }) => args !== undefined && byArgs.has(args));
      return round.map((undo): [Operation, Operation[]] => {
        const named = undo.effects.flatMap(({ target }) => byId.get(target!) ?? []);
        if (isPaired) return [undo, byArgs.get(undo.args!) ?? []];
        if (named.length > 0) return [undo, named];
        return [undo, requests.length > 1 ? (latestFirst[requests.indexOf(undo.args)] ?? []) : operations];
      });
    }),
  );
}

/** A store shows exactly what was put back, if the compensation deletes the step's rows or moves its amounts back. */
function leftInStore(
  { baseline }: Journal,
  { name, made, undoing }: Undoing,
): { left: Set<Effect>; overdrawn: boolean } {
  const back = effectsOf(undoing).filter(({ basis }) => basis === 'store');
  const taken = (thing: string): number =>
    made.find((each) => each.thing === thing)?.amount ?? baseline?.things?.[name]?.[thing]?.amount ?? 0;
  const putBack = back.filter(({ thing, amount = 0 }) => amount * taken(thing) < 0);
  const cell = ({ thing, row }: Effect): string => `${thing} ${row}`;
  const cells = groupBy([...made, ...putBack], cell);
  // Sums of decimals are not exact.
  const net = (effect: Effect): number =>
    Math.round(1e6 * cells.get(cell(effect))!.reduce((sum, { amount = 0 }) => sum + amount, 0));
  const deletes = groupBy(
    back.filter(({ thing }) => thing.startsWith('delete ')),
    ({ table }) => table!,
  );
  const isLeft = (effect: Effect): boolean =>
    effect.amount === undefined
      ? effect.thing.startsWith('insert ') &&
        deletes.get(effect.table!)?.every(({ row }) => row !== effect.row) === true
      : putBack.some(({ thing }) => thing === effect.thing) && net(effect) * effect.amount > 0;
  return {
    left: new Set(made.filter(isLeft)),
    overdrawn: putBack.some((effect) => net(effect) * effect.amount! > 0),
  };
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
): { undone: Map<Effect, Undone>; late: boolean; overdrawn: boolean } {
  const { name, undoing, ranAgain } = step;
  const made = new Set(step.made);
  const answers = new Map<Effect, Map<string, Undone>>();
  let late = false;
  for (const [undo, scope] of scopes(step)) {
    const [answer, at] = [didUndo(journal, undo, step), actedAt(undo)];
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
  const { left, overdrawn } =
    undoing.length > 0 ? leftInStore(journal, step) : { left: new Set(), overdrawn: false };
  const undone = new Map<Effect, Undone>();
  for (const [effect, given] of answers) {
    const all = [...given.values()];
    if (left.has(effect) || all.length < (Array.isArray(undo) ? undo.length : 1)) continue;
    undone.set(
      effect,
      !Array.isArray(undo) && all.includes(true) ? true : (all.find((each) => each !== true) ?? true),
    );
  }
  return { undone, late, overdrawn };
}
