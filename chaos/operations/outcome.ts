// How a saga ended, as far as its operations show that.
import type { Baseline } from '../core/baseline.js';
import type { Journal } from '../core/journal.js';
import { allUndos, undosOf } from '../core/steps.js';
import { metFault, type Operation, type Strike } from './operation.js';
import type { Step } from './steps.js';

/**
 * For a workflow that returns the same whether or not it went through, and so has no `outcome`. It has completed if it
 * took each of its usual steps and undid none. A step that failed counts as taken only if nothing could undo it.
 */
export function inferOutcome(
  { harmless }: Journal,
  steps: Map<string, Step>,
  byActivity: Map<string, Operation[]>,
  baseline?: Baseline,
): 'completed' | 'compensated' {
  const usual = baseline?.outcome === 'completed' ? baseline.done : [...byActivity.keys()];
  function wasTaken({ operations, undos }: Step): boolean {
    const last = operations.at(-1);
    if (!last || (last.workflowSaw !== 'value' && undos.length > 0)) return false;
    return undos.every((undo) => (byActivity.get(undo)?.at(-1)?.place ?? -1) < last.place);
  }
  const all = [...steps.values()];
  const needed = all.filter(
    ({ name }) => usual.includes(name) && !harmless?.includes(name) && !baseline?.undone?.includes(name),
  );
  // A saga that goes on to its end, with nothing that it could undo, has not turned back.
  const wentOn =
    needed.every(({ operations }) => operations.length > 0) &&
    needed
      .flatMap(({ operations }) => operations)
      .sort((a, b) => a.place - b.place)
      .at(-1)?.workflowSaw === 'value' &&
    all.every(
      ({ undos, standing }) =>
        undos.length === 0 || (standing.length === 0 && !undos.some((undo) => byActivity.has(undo))),
    );
  return needed.every(wasTaken) || wentOn ? 'completed' : 'compensated';
}

/**
 * The operations at whose word a saga that did not complete turned back. No fault was on them, and nothing came after
 * them that could have been the reason.
 */
export function turnedAt(journal: Journal, operations: Operation[], faults: Strike[]): Operation[] {
  const { steps, reads = [], entries, outcome } = journal;
  if (outcome === 'unfinished' || faults.some(({ decisive }) => decisive)) return [];
  const undos = allUndos(steps);
  const forward = operations.filter(({ activity }) => !undos.includes(activity));
  const waited = entries.findLastIndex(({ type }) => type === 'timer-fired' || type === 'message-answered');
  const couldBeTheReason = (operation: Operation): boolean =>
    operation.workflowSaw !== 'value' ||
    metFault(operation) ||
    reads.includes(operation.activity) ||
    undosOf(steps, operation.activity).length > 0;
  const reasons = forward.filter(couldBeTheReason);
  const failed = reasons.filter((each) => each.workflowSaw !== 'value' && metFault(each));
  if (failed.length > 0) return [];
  return forward.filter(
    (operation) =>
      !metFault(operation) &&
      (operation.place > waited || operation.workflowSaw === 'failure') &&
      !reasons.some(({ place, follows }) => place > operation.place && follows.includes(operation.activity)),
  );
}
