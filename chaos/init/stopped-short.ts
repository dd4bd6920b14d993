// Whether a saga that returned with no fault did its work. One that finds no row, or is declined, returns too.
import { existsSync } from 'node:fs';
import ts from 'typescript';
import { groupBy } from '../core/group-by.js';
import { entriesOf, type EntryOf, type Journal } from '../core/journal.js';
import { sameAttempt } from '../core/plan.js';
import { inWords } from '../core/printable.js';
import { readText } from './package.js';
import { descendants } from './project.js';

type Start = EntryOf<'attempt-started'>;

const scheduled = (journal: Journal): Start[] =>
  entriesOf(journal, 'attempt-started').filter(({ at }) => at.attempt === 1);

/** `place` is a `file:line`. */
function isInCatch(place: string): boolean {
  const [, file = '', number] = /^(.*):(\d+)$/.exec(place) ?? [];
  if (file.includes('/node_modules/') || !existsSync(file)) return false;
  const source = ts.createSourceFile(file, readText(file), ts.ScriptTarget.Latest);
  const line = Number(number) - 1;
  const lineAt = (position: number): number => source.getLineAndCharacterOfPosition(position).line;
  const isIn = (block?: ts.Block): boolean =>
    block?.statements.some((each) => lineAt(each.getStart(source)) <= line && line <= lineAt(each.end)) ??
    false;
  // A line that the blocks share could be any one's.
  return descendants(source, ts.isTryStatement).some(
    ({ tryBlock, catchClause, finallyBlock }) =>
      isIn(catchClause?.block) && !isIn(tryBlock) && !isIn(finallyBlock),
  );
}

const handlesError = ({ stack = [] }: Start): boolean => stack.some(isInCatch);

/** Whether the world is as it was: the calls were reads, or their changes to a store cancel out. */
function leftNothing(journal: Journal): boolean {
  const [calls, changes] = [entriesOf(journal, 'call'), entriesOf(journal, 'changes')];
  const isRecorded = ({ at }: EntryOf<'call'>): boolean => changes.some((each) => sameAttempt(each.at, at));
  const rows = groupBy(
    changes.flatMap((each) => each.changes),
    ({ row }) => row,
  );
  const cancelsOut = [...rows.values()].every((history) => {
    if (history[0].kind === 'insert' && history.at(-1)!.kind === 'delete') return true;
    const amounts = history.flatMap(({ amounts = {} }) => Object.entries(amounts));
    const sums = [...groupBy(amounts, ([column]) => column).values()].map((moves) =>
      moves.reduce((sum, [, by]) => sum + by, 0),
    );
    return (
      history.every(({ kind }) => kind === 'update') && sums.length > 0 && sums.every((sum) => sum === 0)
    );
  });
  const unknown = calls.filter((call) => (call.protocol === 'tcp' || call.writes) && !isRecorded(call));
  // An activity that made no call may have changed anything.
  const allSeen = scheduled(journal).every(({ at }) =>
    calls.some((call) => call.at.activity === at.activity),
  );
  return allSeen && unknown.length === 0 && cancelsOut;
}

/**
 * What shows that the clean trial stopped short, if anything does. `failed` are the trials in which one of its
 * activities was made to fail, and `unreached` the activities that the workflow names and that no trial ran.
 */
export function stoppedShort(clean: Journal, failed: Journal[], unreached: string[]): string | undefined {
  const last = scheduled(clean).at(-1);
  if (!last) return undefined;
  const { activity } = last.at;
  const hasFailure = entriesOf(clean, 'attempt-ended').some(({ result }) => result !== 'ok');
  if (!hasFailure && handlesError(last)) return `it ended with ${activity}, in a catch block`;
  // The rest could as well be said of a workflow that has done all that it can do.
  if (unreached.length === 0) return undefined;
  const rest = `and never came to ${inWords(unreached)}`;
  if (leftNothing(clean)) return `it left nothing changed, ${rest}`;
  const respondsAlike = (start: Start): boolean =>
    start.at.activity === activity && start.args === last.args && handlesError(start);
  return failed.flatMap(scheduled).some(respondsAlike)
    ? `it ended with ${activity}, as it does after a failure, ${rest}`
    : undefined;
}
