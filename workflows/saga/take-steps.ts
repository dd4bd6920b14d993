// How each kind of step is taken, in a list and in a function alike.
import type { StepCall } from './calls.js';
import { MOST_ITEMS } from './definition.js';
import type { Action, Items, Results, Step } from './definition.js';
import { requireLive, sideBySide } from './frame.js';
import type { Frame } from './frame.js';
import { itemName } from './names.js';
import { StepError } from './result.js';

/** A step or one of its items, with its full name and its input. */
interface Single {
  name: string;
  action: Action;
  input: unknown;
}

export type Task = Single | { name: string; items: Single[]; concurrency: number };

function bindItems(name: string, step: Step, each: Items, input: unknown, results: Results): Task {
  const list = each.items(input, results);
  if (!Array.isArray(list)) throw new TypeError('`items` must give an array');
  if (list.length > MOST_ITEMS)
    throw new RangeError(`It has ${list.length} items, and the limit is ${MOST_ITEMS}`);
  const keys = new Set<string>();
  const items = list.map((item: unknown) => {
    const key = each.key(item);
    if (typeof key !== 'string' && !Number.isFinite(key))
      throw new TypeError(`\`key\` must give a string or a number, not ${String(key)}`);
    if (keys.has(String(key))) throw new TypeError(`Two items have the key ${JSON.stringify(key)}`);
    keys.add(String(key));
    return {
      name: itemName(name, String(key)),
      action: step.action,
      input: step.input(item, input, results),
    };
  });
  return { name, items, concurrency: each.concurrency };
}

/** Runs the step's own functions, so that a mistake in one shows before anything starts. A skipped step has no task. */
export function bind(name: string, step: Step, input: unknown, results: Results): Task | undefined {
  try {
    const wanted = step.when ? step.when(input, results) : true;
    if (wanted instanceof Promise) throw new TypeError('`when` must not be async');
    if (!wanted) return undefined;
    if (step.each) return bindItems(name, step, step.each, input, results);
    return { name, action: step.action, input: step.input(input, results) };
  } catch (error) {
    throw StepError.from(name, error);
  }
}

/** Makes one write for tasks that start together. Items and children make their own, as they get there. */
export async function record(tasks: Task[], frame: Frame): Promise<void> {
  requireLive(frame, tasks[0]?.name);
  const singles = tasks.filter((task) => 'action' in task && task.action.kind !== 'child') as Single[];
  // An approval has nothing to add, but learns from the write whether the saga has already turned back.
  if (singles.length > 0) await frame.calls.record(singles.filter(isCall), frame.stage);
}

function isCall(single: Single): single is StepCall {
  return single.action.kind === 'call';
}

async function takeItems(items: Single[], concurrency: number, frame: Frame): Promise<unknown[]> {
  const results: unknown[] = [];
  const refused: StepError[] = [];
  // One write for each `concurrency` items: few that never start are then undone, and no more than that at once.
  const writes: Promise<void>[] = [];
  let next = 0;
  async function work(branch: Frame): Promise<void> {
    while (next < items.length) {
      const index = next++;
      const item = items[index]!;
      requireLive(branch, item.name);
      await (writes[Math.floor(index / concurrency)] ??= record(
        items.slice(index, index + concurrency),
        branch,
      ));
      requireLive(branch, item.name);
      try {
        results[index] = await take(item, branch);
      } catch (error) {
        if (!frame.calls.forward) throw error;
        // Going forward, the other items do not wait for an operator to see to this one.
        refused.push(error as StepError);
      }
    }
  }
  await sideBySide(frame, Array<typeof work>(Math.min(concurrency, items.length)).fill(work));
  if (refused.length > 0) throw StepError.all(refused);
  return results;
}

function perform(task: Task, frame: Frame): Promise<unknown> {
  if ('items' in task) return takeItems(task.items, task.concurrency, frame);
  const { name, action, input } = task;
  if (action.kind === 'call') return frame.calls.perform({ name, action, input }, frame);
  if (action.kind === 'child') return frame.runChild(action.saga, input, name, frame);
  return frame.approvals.wait(name, action.deadline, frame.halted);
}

/** Takes a task that has been recorded. */
export async function take(task: Task, frame: Frame): Promise<unknown> {
  try {
    const result = await perform(task, frame);
    frame.calls.failed.delete(task.name);
    return result;
  } catch (error) {
    frame.calls.failed.add(task.name);
    throw StepError.from(task.name, error);
  }
}
