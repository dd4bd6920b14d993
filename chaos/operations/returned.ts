// All that can be seen of an unseen compensation is what it returns. No meaning is read into that: it is only compared.
import type { Returned } from '../core/baseline.js';
import { attemptsOf, type Operation } from './operation.js';

export const resultsOf = (operations: Operation[]): Returned[] =>
  attemptsOf(operations).flatMap(({ ran }) => ran?.returned ?? []);

/** What two results have in common. */
export function inCommon(one: Returned, other: Returned): Returned {
  return Object.fromEntries(
    Object.entries(one).flatMap(([field, value]): [string, string][] => {
      if (value === other[field]) return [[field, value]];
      return value === 'nothing' || (other[field] ?? 'nothing') === 'nothing' ? [] : [[field, 'something']];
    }),
  );
}

function fits(result: Returned, usual: Returned): boolean {
  return Object.entries(usual).every(([field, value]) => {
    const own = result[field] ?? 'nothing';
    return value === 'something' ? own !== 'nothing' : own === value;
  });
}

/** The results for two items may differ in any way but this. */
function areOpposite(one: Returned, other: Returned): boolean {
  const isFlag = (value?: string): boolean => value === 'true' || value === 'false';
  const flags = Object.keys(one).filter((field) => isFlag(one[field]) && isFlag(other[field]));
  return flags.length > 0 && flags.every((field) => one[field] !== other[field]);
}

/**
 * Whether none of a compensation's runs for one item returned what it does in the clean trials or, if it did not run in
 * those, each returned the opposite of its runs for another item. A repeat may rightly find nothing left to undo.
 */
export function returnedOtherwise(own: Operation[], others: Operation[][], usual?: Returned): boolean {
  const results = resultsOf(own);
  // A run that a fault cut short may have done the work.
  const wasCut = attemptsOf(own).some(
    ({ ran, faults }) => ran?.result !== 'ok' && faults.some(({ side }) => side !== 'before'),
  );
  if (results.length === 0 || wasCut) return false;
  if (usual) return !results.some((result) => fits(result, usual));
  return others
    .map(resultsOf)
    .some(
      (theirs) =>
        theirs.length > 0 && theirs.every((their) => results.every((result) => areOpposite(result, their))),
    );
}
