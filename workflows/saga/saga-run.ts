import { CancellationScope } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import { hashChain, stepContext } from './keys.js';
import type { Direction } from './keys.js';
import { Operator } from './operator.js';
import { write } from './record.js';
import type { Call, SagaIdentity } from './record.js';
import { stepFailure } from './result.js';
import type { LeftStep, SagaFailure, SagaResult } from './result.js';
import { sagaId } from './saga-id.js';
import { scheduleCall } from './schedule-call.js';
import { unwind } from './unwind.js';

export type Results = Record<string, unknown>;

export interface Step {
  step: string;
  agent: string;
  run: string;
  undo: string | null;
  input(sagaInput: unknown, results: Results): unknown;
  timeout: Duration;
  attempts: number;
  retryDelay: Duration;
  taskQueue?: string;
}

export interface Definition {
  name: string;
  deadline?: Duration;
  /** Steps in one stage run in parallel. */
  stages: Step[][];
  /** The index of the first stage that only goes forward. */
  noReturn?: number;
}

const ALREADY_UNDONE: SagaFailure = {
  cause: 'already-undone',
  message: 'An earlier run with this workflow id had begun to undo this saga',
};

/** One execution of a saga, inside a workflow. */
export class SagaRun {
  private readonly saga: SagaIdentity;
  private readonly operator: Operator;
  private readonly results: Results = {};

  constructor(
    private readonly definition: Definition,
    private readonly input: unknown,
    id?: string,
  ) {
    this.saga = { id: sagaId(definition.name, id), name: definition.name, inputHash: hashChain(input) };
    this.operator = new Operator(this.saga);
  }

  async run(): Promise<SagaResult<Results>> {
    const failure = await this.runReversibleStages();
    const result = await CancellationScope.nonCancellable(async () => {
      const forwardSteps = this.unfinishedStages().flatMap((stage) => stage.map(({ step }) => step));
      const { direction, compensations } = await write((record) =>
        record.decideSaga(this.saga, failure ? 'back' : 'forward', forwardSteps),
      );
      return direction === 'forward'
        ? this.finish()
        : unwind(this.saga, this.operator, compensations, failure ?? ALREADY_UNDONE);
    });
    this.operator.status = 'ended';
    return result;
  }

  private runReversibleStages(): Promise<SagaFailure | undefined> {
    const { stages, noReturn, deadline } = this.definition;
    const outer = CancellationScope.current();
    const scope = new CancellationScope({ cancellable: true, timeout: deadline });
    const interruption = (): SagaFailure | undefined => {
      if (outer.consideredCancelled) return { cause: 'cancelled', message: 'The workflow was cancelled' };
      if (scope.consideredCancelled) return { cause: 'deadline', message: 'The saga passed its deadline' };
    };
    return scope.run(async () => {
      for (const [index, stage] of stages.slice(0, noReturn).entries()) {
        const failure = interruption() ?? (await this.runReversibleStage(stage, index));
        if (failure) return interruption() ?? failure;
      }
      return interruption();
    });
  }

  private async runReversibleStage(steps: Step[], stage: number): Promise<SagaFailure | undefined> {
    const inputs = new Map<Step, unknown>();
    for (const step of steps) {
      try {
        inputs.set(step, step.input(this.input, this.results));
      } catch (error) {
        return stepFailure(step.step, error);
      }
    }
    const compensations = steps
      .filter((step) => step.undo !== null)
      .map((step) => ({ ...this.call(step, 'back', inputs.get(step)), stage }));
    const direction = await write((record) => record.recordCompensations(this.saga, compensations));
    if (direction === 'back') return ALREADY_UNDONE;

    const failures = await this.runSteps(steps, (step) =>
      scheduleCall(this.call(step, 'forward', inputs.get(step)), step.attempts),
    );
    return failures[0];
  }

  private async finish(): Promise<SagaResult<Results>> {
    const stages = this.unfinishedStages();
    const attempt = async (steps: Step[]): Promise<LeftStep[]> => {
      const failures = await this.runSteps(steps, (step) =>
        scheduleCall(this.call(step, 'forward', step.input(this.input, this.results))),
      );
      return failures.map(({ step, message }) => ({ step, message }));
    };
    for (const stage of stages) {
      const left = await this.operator.insist(stage, attempt);
      if (left.length > 0) return { outcome: 'dismissed', left };
    }
    if (stages.length > 0) await write((record) => record.markSaga(this.saga, 'closed', []));
    return { outcome: 'completed', results: this.results };
  }

  /** Waits for every branch, so that none is still running when the saga turns back. */
  private async runSteps(
    steps: Step[],
    run: (step: Step) => Promise<unknown>,
  ): Promise<(SagaFailure & LeftStep)[]> {
    const failures: (SagaFailure & LeftStep)[] = [];
    await Promise.all(
      steps.map(async (step) => {
        try {
          this.results[step.step] = await run(step);
        } catch (error) {
          failures.push(stepFailure(step.step, error));
        }
      }),
    );
    return failures;
  }

  private unfinishedStages(): Step[][] {
    return this.definition.stages
      .map((stage) => stage.filter(({ step }) => !Object.hasOwn(this.results, step)))
      .filter((stage) => stage.length > 0);
  }

  private call(step: Step, direction: Direction, input: unknown): Call {
    return {
      step: step.step,
      activity: direction === 'forward' ? step.run : step.undo!,
      input,
      context: stepContext(this.saga.id, step.agent, step.step, direction),
      timeout: step.timeout,
      retryDelay: step.retryDelay,
      taskQueue: step.taskQueue,
    };
  }
}
