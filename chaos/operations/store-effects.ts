// What an activity left in a store, going by that store's own record of changes.
import type { Change } from '../core/change.js';
import { groupBy } from '../core/group-by.js';
import { pointId } from '../core/plan.js';
import { countBefore, type Effect, type Operation } from './operation.js';

interface Made {
  change: Change;
  operation: Operation;
  effect: Effect;
}

function changesOf(operation: Operation): Made[] {
  return operation.attempts.flatMap(({ commits, calls, ran, place }) => {
    const answered = new Map(calls.map((call) => [pointId(call.at), call]));
    return commits.flatMap(({ at, changes }) =>
      changes.map((change) => {
        const { kind, row } = change;
        // As statements name it, and so the suite's lists.
        const table = change.table.replace(/^public\./, '');
        const call = answered.get(pointId(at));
        const when = call?.answered ?? ran?.place ?? place;
        const effect = { thing: `${kind} ${table}`, basis: 'store', at, place: when, table, row } as const;
        return {
          change,
          operation,
          effect: { ...effect, content: operation.args, service: call?.sent.service },
        };
      }),
    );
  });
}

/**
 * Each time that a number moved, less the times that it was put back. A repeat moves an amount by as much again. A
 * number that moves by something else may as well be a clock.
 */
function movesOf(changes: Made[]): Made[] {
  const moves = new Map<string, Made[]>();
  const inserted = changes.find(({ change }) => change.kind === 'insert');
  for (const made of changes) {
    for (const [column, amount] of Object.entries(made.change.amounts ?? {})) {
      const earlier = moves.get(column) ?? moves.set(column, []).get(column)!;
      const taken = earlier.findLastIndex(({ effect }) => effect.amount === -amount);
      const first = earlier.find(({ operation }) => operation === made.operation);
      const unsure = first
        ? first.effect.amount !== amount
        : made !== inserted && made.operation === inserted?.operation;
      const thing = `update ${made.effect.table}.${column}`;
      if (taken >= 0) earlier.splice(taken, 1);
      else
        earlier.push({
          ...made,
          effect: { ...made.effect, thing, amount, ...(unsure && { doubt: 'repeat' }) },
        });
    }
  }
  return [...moves.values()].flat();
}

/** What is left of all the changes to one row. To set a value again is no further effect. */
function netOf(changes: Made[]): Made[] {
  const [first, last] = [changes[0]!, changes.at(-1)!];
  const [existed, exists] = [first.change.kind !== 'insert', last.change.kind !== 'delete'];
  if (!exists) return existed ? [last] : [];
  const since = changes.findLastIndex(({ change }) => change.kind === 'insert');
  const moves = movesOf(changes.slice(Math.max(0, since)));
  const wasPutBack =
    moves.length === 0 &&
    since < 0 &&
    changes.every(({ change }) => Object.keys(change.amounts ?? {}).length > 0);
  const later = changes
    .slice(Math.max(1, since + 1))
    .filter(({ change }) => change.kind === 'update' && !Object.keys(change.amounts ?? {}).length);
  const resets = [...groupBy(later, ({ operation }) => `${operation.place}`).values()].map(
    ([made]): Made => ({ ...made, effect: { ...made.effect, resets: true } }),
  );
  return wasPutBack ? [] : [first, ...resets, ...moves];
}

/** `operations` are one activity's. `undoneAt`: when its compensations began, after which a row is changed afresh. */
export function storeEffects(operations: Operation[], undoneAt: number[]): [Operation, Effect][] {
  const round = ({ effect }: Made): number => countBefore(undoneAt, effect.place);
  const all = operations.flatMap(changesOf).sort((a, b) => a.effect.place - b.effect.place);
  const rows = groupBy(all, (made) => `${round(made)} ${made.change.table} ${made.change.row}`);
  return [...rows.values()].flatMap(netOf).map(({ operation, effect }) => [operation, effect]);
}
