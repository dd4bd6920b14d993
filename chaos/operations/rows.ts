// A trial's effects in the form of a ledger.
import { groupBy } from '../core/group-by.js';
import type { Journal } from '../core/journal.js';
import type { Effect as Row } from '../core/ledger.js';
import { sameAttempt, type Point } from '../core/plan.js';
import { undoneBy } from '../core/steps.js';
import { accountOf } from './account.js';
import { isInLedger } from './effects.js';
import { attemptsOf, boundsOf, effectsOf, ranWell, type Attempt, type Operation } from './operation.js';

/** The suite's own rows, and then one for each other step that was surely done, and for each that was undone. */
export function rowsOf(journal: Journal): Row[] {
  const { steps, byActivity } = accountOf(journal);
  const observed = [...steps.values()].flatMap(({ name, basis, made, standing, undos }) => {
    if (basis === 'ledger') return [];
    const isDone = boundsOf(made).least > 0;
    const undo = undos
      .flatMap((each) => byActivity.get(each) ?? [])
      .find((each) => ranWell(each) || each.effects.length > 0);
    const type = !isDone ? 'nothing-to-undo' : standing.length === 0 && 'undone';
    return [
      ...(isDone ? [{ step: name, type: 'done' as const, place: made[0]!.place }] : []),
      ...(undo && type ? [{ step: name, type, place: undo.effects[0]?.place ?? undo.place } as const] : []),
    ];
  });
  return [
    ...(journal.effects ?? []),
    ...observed.sort((a, b) => a.place - b.place).map(({ step, type }) => ({ step, type })),
  ];
}

/** An effect, at the attempt that had it. A ledger has no times, so for its rows that is the likeliest attempt. */
export interface Mark extends Omit<Row, 'type'> {
  type: Row['type'] | 'maybe';
  at?: Point;
  place: number;
  /** No attempt was under way: a fault had held its request back until after its compensation. */
  late?: true;
}

/** The attempts that may have had an effect: of each operation the first, unless the ledger has more rows than that. */
function likelyAttempts(operations: Operation[], rows: number): Attempt[] {
  const gotThrough = (operation: Operation): Attempt[] =>
    operation.attempts.filter(
      ({ at, ran }) =>
        ran?.result === 'ok' ||
        operation.effects.some((effect) => effect.basis !== 'unseen' && sameAttempt(effect.at, at)),
    );
  const all = operations.map(gotThrough);
  const firsts = all.flatMap((own) => own.slice(0, 1));
  const likely = rows > firsts.length ? all.flat() : firsts;
  return likely.length > 0 ? likely : attemptsOf(operations).slice(-1);
}

function ledgerMarks(journal: Journal): Mark[] {
  const { effects = [], entries } = journal;
  const { steps, byActivity } = accountOf(journal);
  const makers = effects.map(({ step, type }) =>
    type === 'done' ? step : steps.get(step)!.undos.find((undo) => byActivity.has(undo)),
  );
  const likelyOf = new Map(
    [...groupBy(makers, (activity) => activity ?? '')].map(([activity, { length: rows }]) => [
      activity,
      { rows, likely: likelyAttempts(byActivity.get(activity) ?? [], rows) },
    ]),
  );
  const seen = new Map<string | undefined, number>();
  const lastUndone = new Map<string, number>();
  return effects.map((row, index) => {
    const activity = makers[index];
    const { rows, likely } = likelyOf.get(activity ?? '')!;
    const nth = seen.set(activity, (seen.get(activity) ?? -1) + 1).get(activity)!;
    const attempt = likely[rows > likely.length ? Math.floor((nth * likely.length) / rows) : nth];
    const place = attempt?.ran?.place ?? attempt?.place ?? entries.length - 1;
    const undoneAt = row.type === 'done' ? (lastUndone.get(row.step) ?? -1) : -1;
    const released =
      undoneAt > place ? entries.findIndex(({ type }, at) => at > undoneAt && type === 'fault-fired') : -1;
    if (row.type !== 'done') lastUndone.set(row.step, place);
    return released < 0 ? { ...row, at: attempt?.at, place } : { ...row, place: released, late: true };
  });
}

export function marksOf(journal: Journal): Mark[] {
  const { byActivity, steps } = accountOf(journal);
  const observed = [...byActivity].flatMap(([activity, own]) => {
    if (isInLedger(journal, activity)) return [];
    const undoes = undoneBy(journal.steps, activity);
    const sure =
      undoes.length === 0 ? 'done' : undoes.some((step) => steps.get(step)!.undone) ? 'undone' : undefined;
    return effectsOf(own).flatMap(({ thing, basis, at, place, doubt }): Mark | [] => {
      const type =
        doubt || basis === 'unseen'
          ? 'maybe'
          : (sure ?? (undoes.some((step) => steps.get(step)!.made.length > 0) ? 'done' : 'nothing-to-undo'));
      return basis === 'unseen' && !steps.has(activity)
        ? []
        : { step: activity, type, detail: basis === 'unseen' ? undefined : thing, at, place };
    });
  });
  return [...ledgerMarks(journal), ...observed];
}
