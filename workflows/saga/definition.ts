// A saga as its builder hands it to a run: checked, with its defaults filled in, and with no types.
import { msToNumber } from '@temporalio/common';
import type { Duration } from '@temporalio/common';
import type { Agent } from '../agent/agent.js';
import type { Tools } from '../agent/definition.js';
import type { SagaOptions } from './options.js';

export type Results = Record<string, unknown>;

/** Holds a saga's definition, for a parent to find. */
export const DEFINITION = Symbol('definition');

const DEFAULT_CONCURRENCY = 5;
/** With the events of each one's step and compensation, this many leave room in Temporal's history. */
export const MOST_ITEMS = 1000;

export interface CallAction {
  kind: 'call';
  run: string | Agent<unknown, unknown, Tools>;
  undo: string | null;
  agent: string;
  timeout: Duration;
  attempts: number;
  retryDelay: Duration;
  taskQueue?: string;
  /** It comes after the point of no return. */
  late?: boolean;
}

export type Action =
  CallAction | { kind: 'child'; saga: Definition } | { kind: 'approval'; deadline: Duration };

export interface Items {
  items(sagaInput: unknown, results: Results): unknown;
  key(item: unknown): unknown;
  concurrency: number;
}

export interface Step {
  name: string;
  action: Action;
  /** Gets the saga's input and the results, after the item if there is one. */
  input(...from: unknown[]): unknown;
  each?: Items;
  when?(sagaInput: unknown, results: Results): unknown;
  patch?: string;
}

export interface Definition extends SagaOptions {
  name: string;
  /** Steps in one stage run in parallel. */
  stages: Step[][];
  /** The index of the first stage that only goes forward. */
  noReturn?: number;
  /** In place of the stages, for a saga that is written as a function. */
  body?(this: void, steps: unknown, input: unknown): Promise<unknown>;
}

export type StepKind = 'step' | 'each' | 'approval';

export interface UntypedStep extends Partial<
  Omit<CallAction, 'kind' | 'run' | 'late'> & Items & Pick<Step, 'input' | 'when' | 'patch'>
> {
  run?: CallAction['run'] | { [DEFINITION]: Definition };
  deadline?: Duration;
}

type Require = (holds: boolean, problem: string) => void;

export function requirer(saga: Definition, name: string): Require {
  return (holds, problem) => {
    if (!holds) throw new TypeError(`Saga "${saga.name}", step "${name}": ${problem}`);
  };
}

function resolveAction(saga: Definition, name: string, options: UntypedStep, require: Require): Action {
  const { run, taskQueue } = options;
  require(Boolean(run), '`run` must be the name of an activity, an agent or a saga');
  if (typeof run === 'object' && DEFINITION in run) {
    require(run[DEFINITION].noReturn === undefined, 'a child saga cannot have a point of no return');
    for (const own of ['undo', 'timeout', 'attempts', 'retryDelay', 'taskQueue'] as const)
      require(options[own] === undefined, `\`${own}\` belongs in the child saga's own steps`);
    return { kind: 'child', saga: run[DEFINITION] };
  }
  const agent = typeof run === 'object' ? run : undefined;
  const undo = agent ? (agent.undoes ? `${agent.name}.undo` : null) : options.undo;
  const timeout = options.timeout ?? saga.timeout ?? '30s';
  const attempts = options.attempts ?? saga.attempts ?? (agent ? 3 : 5);
  const retryDelay = options.retryDelay ?? saga.retryDelay ?? '1s';
  require(undo !== undefined, 'name its compensation in `undo`, or say `undo: null`');
  require(Number.isInteger(attempts) && attempts > 0, '`attempts` must be a whole number above 0');
  require(msToNumber(timeout) > 0 && msToNumber(retryDelay) > 0, 'durations must be above 0');
  const actor = agent?.name ?? options.agent ?? name;
  return { kind: 'call', run: run!, undo: undo!, agent: actor, timeout, attempts, retryDelay, taskQueue };
}

function resolveItems(
  { items, key, concurrency = DEFAULT_CONCURRENCY }: UntypedStep,
  require: Require,
): Items {
  require(typeof items === 'function', 'give its `items`');
  require(typeof key === 'function', 'give a `key` function that names each item');
  require(Number.isInteger(concurrency) && concurrency > 0, '`concurrency` must be a whole number above 0');
  return { items: items!, key: key!, concurrency };
}

export function resolveStep(
  saga: Definition,
  kind: StepKind,
  name: string,
  options: UntypedStep,
  pastNoReturn: boolean,
): Step {
  const require = requirer(saga, name);
  const { input = (first) => first, when, patch, deadline = 0 } = options;
  if (kind === 'approval') require(msToNumber(deadline) > 0, 'an approval needs a `deadline` above 0');
  const action = kind === 'approval' ? { kind, deadline } : resolveAction(saga, name, options, require);
  if (pastNoReturn) {
    require(action.kind === 'call', 'approvals and child sagas belong before the point of no return');
    require(!undoes(action), 'nothing is undone past the point of no return');
  }
  return {
    name,
    action: action.kind === 'call' ? { ...action, late: pastNoReturn } : action,
    input,
    when,
    patch,
    each: kind === 'each' ? resolveItems(options, require) : undefined,
  };
}

/** Whether it can leave something to undo. */
export function undoes(action: Action): boolean {
  return action.kind === 'child' || (action.kind === 'call' && action.undo !== null);
}
