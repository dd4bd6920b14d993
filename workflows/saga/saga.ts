import { DEFINITION, requirer, resolveStep } from './definition.js';
import type { Definition, Step, StepKind, UntypedStep } from './definition.js';
import type { Saga } from './list-types.js';
import { isWithin } from './names.js';
import type { RunOptions, SagaOptions } from './options.js';
import { SagaRun } from './saga-run.js';

function runnable(definition: Definition): object {
  return {
    [DEFINITION]: definition,
    reversible: definition.noReturn === undefined,
    run: async (input: unknown, { budget = definition.budget, ...options }: RunOptions = {}) =>
      await new SagaRun({ ...definition, budget }, input, options).run(),
  };
}

function mayHold(step: Step, other: Step): boolean {
  return (step.each !== undefined || step.action.kind === 'child') && isWithin(other.name, step.name);
}

function builder(definition: Definition): unknown {
  const { stages, noReturn } = definition;
  function add(kind: StepKind, steps: Record<string, UntypedStep>): unknown {
    const stage = Object.entries(steps).map(([name, options]) =>
      resolveStep(definition, kind, name, options, noReturn !== undefined),
    );
    for (const step of stage) {
      const require = requirer(definition, step.name);
      for (const other of [...stages.flat(), ...stage].filter((each) => each !== step)) {
        require(other.name !== step.name, 'the name is used twice');
        require(!mayHold(step, other) &&
          !mayHold(other, step), `its name could be confused with "${other.name}"`);
      }
    }
    return builder({ ...definition, stages: [...stages, stage] });
  }
  return {
    ...runnable(definition),
    parallel: (steps: Record<string, UntypedStep>) => add('step', steps),
    step: (name: string, step: UntypedStep) => add('step', { [name]: step }),
    each: (name: string, step: UntypedStep) => add('each', { [name]: step }),
    approval: (name: string, step: UntypedStep = {}) => add('approval', { [name]: step }),
    pointOfNoReturn: () => builder({ ...definition, noReturn: noReturn ?? stages.length }),
    define(body: Definition['body']) {
      if (stages.length > 0 || noReturn !== undefined)
        throw new TypeError(`Saga "${definition.name}": give it a list of steps or a function, not both`);
      return runnable({ ...definition, body });
    },
  };
}

/** Begins a saga. The name is part of every idempotency key: keep it while sagas are open. */
export function saga<Input, Activities>(name: string, options: SagaOptions = {}): Saga<Input, Activities> {
  const { deadline, budget, timeout, attempts, retryDelay } = options;
  return builder({ name, deadline, budget, timeout, attempts, retryDelay, stages: [] }) as Saga<
    Input,
    Activities
  >;
}
