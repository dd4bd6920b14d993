// What a compensation that did its work has still left of its step, going by where each of them wrote.
import type { UsualThings } from '../core/baseline.js';
import { groupBy } from '../core/group-by.js';
import { isOfRequests, type Effect } from './operation.js';

export interface Leftovers {
  /** The compensation took others of their kind away, but not these. */
  left: Set<Effect>;
  /** It wrote nothing where these are. */
  untouched: Set<Effect>;
  /** It put back more than was taken. */
  overdrawn: boolean;
}

const setOf = (
  effects: Effect[],
  keyOf: (effect: Effect) => string | string[] | undefined,
): Set<string | undefined> => new Set(effects.flatMap((effect) => keyOf(effect) ?? []));

const cellOf = ({ thing, row }: Effect): string => `${thing} ${row}`;
const rowOf = ({ table, row }: Effect): string => `${table} ${row}`;
const requestOf = ({ thing, content }: Effect): string => `${thing} ${content}`;

function amounts(
  made: Effect[],
  back: Effect[],
  usual: UsualThings,
): Pick<Leftovers, 'overdrawn'> & { left: Effect[] } {
  const moves = made.filter(({ amount }) => amount !== undefined);
  const taken = new Map(
    moves.flatMap((move) => [[cellOf(move), move.amount] as const, [move.thing, move.amount] as const]),
  );
  const putBack = back.filter(
    (move) =>
      (move.amount ?? 0) *
        (taken.get(cellOf(move)) ?? taken.get(move.thing) ?? usual[move.thing]?.amount ?? 0) <
      0,
  );
  const cells = groupBy([...moves, ...putBack], cellOf);
  // Sums of decimals are not exact.
  const isAhead = (move: Effect): boolean =>
    Math.round(1e6 * cells.get(cellOf(move))!.reduce((sum, { amount }) => sum + amount!, 0)) * move.amount! >
    0;
  const reversed = setOf(putBack, ({ thing }) => thing);
  return {
    left: moves.filter((move) => reversed.has(move.thing) && isAhead(move)),
    overdrawn: putBack.some(isAhead),
  };
}

/** `made` are a step's effects, and `back` those of its compensations. */
export function leftoversOf(made: Effect[], back: Effect[], usual: UsualThings = {}): Leftovers {
  const deletes = back.filter(({ thing }) => thing.startsWith('delete '));
  const [emptied, deleted] = [setOf(deletes, ({ table }) => table), setOf(deletes, rowOf)];
  const named = setOf(back, ({ mentions }) => mentions);
  const undoneById = setOf(made, ({ id, thing }) => (named.has(id) ? thing : undefined));
  const moved = amounts(made, back, usual);
  const left = made.filter((effect) =>
    effect.basis === 'store'
      ? effect.thing.startsWith('insert ') && emptied.has(effect.table) && !deleted.has(rowOf(effect))
      : effect.id !== undefined && undoneById.has(effect.thing) && !named.has(effect.id),
  );

  // A request that both make alike, such as for a token, neither does nor undoes anything.
  const [sent, sentBack] = [setOf(made, requestOf), setOf(back, requestOf)];
  const isOwn =
    (other: typeof sent) =>
    (effect: Effect): boolean =>
      !isOfRequests(effect.basis) || !effect.content || !other.has(requestOf(effect));
  const [own, ownBack] = [
    made.filter((effect) => isOwn(sentBack)(effect) && usual[effect.thing]?.least !== 0),
    back.filter(isOwn(sent)),
  ];
  const [services, things] = [setOf(ownBack, ({ service }) => service), setOf(ownBack, ({ thing }) => thing)];
  // A step's rows may only be its record of what it asked of a service.
  const coversRows =
    [...own.filter(({ basis }) => isOfRequests(basis)), ...ownBack.filter(({ basis }) => basis === 'store')]
      .length > 0;
  function isTouched(effect: Effect): boolean {
    if (effect.basis !== 'store') return effect.basis === 'unseen' || services.has(effect.service);
    return effect.amount === undefined ? coversRows : things.has(effect.thing) || deleted.has(rowOf(effect));
  }
  const untouched = back.some(({ basis }) => basis === 'unseen')
    ? []
    : own.filter((effect) => !isTouched(effect));
  return {
    left: new Set([...left, ...moved.left]),
    untouched: new Set(untouched),
    overdrawn: moved.overdrawn,
  };
}
