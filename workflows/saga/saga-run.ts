import { CancellationScope, patched } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { Agent } from '../agent/agent.js';
import { Allowance } from '../agent/allowance.js';
import type { Budget } from '../agent/allowance.js';
import { attemptTimeoutMs } from '../agent/caller.js';
import type { Tools } from '../agent/definition.js';
import type { Writes } from '../agent/toolbox.js';
import { hashChain, stepContext } from './keys.js';
import type { Direction } from './keys.js';
import { Operator } from './operator.js';
import { write } from './record.js';
import type { Call, Compensation, SagaIdentity } from './record.js';
import { stepFailure } from './result.js';
import type { LeftStep, SagaFailure, SagaResult } from './result.js';
import { sagaId } from './saga-id.js';
import { scheduleCall } from './schedule-call.js';
import { unwind } from './unwind.js';

export type Results = Record<string, unknown>;

export interface Step {
  step: string;
  agent: string;
  run: string | Agent<unknown, unknown, Tools>;
  undo: string | null;
  input(sagaInput: unknown, results: Results): unknown;
  timeout: Duration;
  attempts: number;
  retryDelay: Duration;
  taskQueue?: string;
  patch?: string;
}

export interface Definition {
  name: string;
  deadline?: Duration;
  budget?: Budget;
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
  private readonly writes = new Map<Step, Writes>();
  private allowance: Allowance;

  constructor(
    private readonly definition: Definition,
    private readonly input: unknown,
    id?: string,
  ) {
    this.saga = { id: sagaId(definition.name, id), name: definition.name, inputHash: hashChain(input) };
    this.operator = new Operator(this.saga);
    this.allowance = new Allowance(definition.budget);
  }

  async run(): Promise<SagaResult<Results>> {
    const failure = await this.runReversibleStages();
    const result = await CancellationScope.nonCancellable(async () => {
      const { stages, noReturn = stages.length } = this.definition;
      for (const stage of stages.slice(noReturn)) this.stepsToTake(stage);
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
        const steps = this.stepsToTake(stage);
        if (steps.length === 0) continue;
        const failure = interruption() ?? (await this.runReversibleStage(steps, index));
        if (failure) return interruption() ?? failure;
      }
      return interruption();
    });
  }

  /** A step that was deployed after this run had gone past its place counts as done, with no result. */
  private stepsToTake(stage: Step[]): Step[] {
    const missed = stage.filter(({ patch }) => patch !== undefined && !patched(patch));
    for (const { step } of missed) this.results[step] = undefined;
    return stage.filter((step) => !missed.includes(step));
  }

  private async runReversibleStage(steps: Step[], stage: number): Promise<SagaFailure | undefined> {
    const inputs = new Map<Step, unknown>();
    const compensations: Compensation[] = [];
    for (const step of steps) {
      try {
        inputs.set(step, step.input(this.input, this.results));
        if (step.undo !== null) compensations.push({ ...this.undoing(step, inputs.get(step)), stage });
      } catch (error) {
        return stepFailure(step.step, error);
      }
    }
    const direction = await write((record) => record.recordCompensations(this.saga, compensations));
    if (direction === 'back') return ALREADY_UNDONE;

    const failures = await this.runSteps(steps, (step) =>
      this.perform(step, inputs.get(step), step.attempts),
    );
    return failures[0];
  }

  private async finish(): Promise<SagaResult<Results>> {
    const stages = this.unfinishedStages();
    const attempt = async (steps: Step[]): Promise<LeftStep[]> => {
      const failures = await this.runSteps(steps, (step) =>
        this.perform(step, step.input(this.input, this.results)),
      );
      // An operator's retry would otherwise meet the same spent budget.
      if (failures.length > 0) this.allowance = new Allowance();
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

  /** With no `attempts`, an activity is retried without limit. An agent always has its budget. */
  private perform(step: Step, input: unknown, attempts?: number): Promise<unknown> {
    const { run } = step;
    const call = this.call(step, 'forward', input);
    if (typeof run !== 'string') {
      const writes = this.writes.get(step) ?? this.writes.set(step, new Map()).get(step);
      return run.perform(input, {
        stepKey: call.context.stepKey,
        chain: this.allowance,
        retrying: step,
        writes,
      });
    }
    if (this.definition.budget) call.context.budget = this.allowance.rest();
    return scheduleCall({ ...call, activity: run }, attempts);
  }

  private undoing(step: Step, input: unknown): Call {
    const call = { ...this.call(step, 'back', input), activity: step.undo! };
    if (typeof step.run === 'string') return call;
    const request = step.run.compensation(input, call.context.stepKey);
    return { ...call, input: request, timeout: attemptTimeoutMs(request) };
  }

  private call(step: Step, direction: Direction, input: unknown): Omit<Call, 'activity'> {
    return {
      step: step.step,
      input,
      context: stepContext(this.saga.id, step.agent, step.step, direction),
      timeout: step.timeout,
      retryDelay: step.retryDelay,
      taskQueue: step.taskQueue,
    };
  }
}
