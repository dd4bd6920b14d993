import { CancellationScope } from '@temporalio/workflow';
import { Allowance } from '../agent/allowance.js';
import { Approvals } from './approvals.js';
import { ALREADY_UNDONE, Calls, EXCLUDED } from './calls.js';
import type { Definition } from './definition.js';
import { untilInterrupted } from './frame.js';
import type { Frame } from './frame.js';
import { hashChain } from './keys.js';
import { Operator } from './operator.js';
import type { Park, Program } from './program.js';
import { write } from './record.js';
import type { SagaIdentity, SagaRecord } from './record.js';
import type { SagaFailure, SagaResult } from './result.js';
import { runChild } from './run-child.js';
import { sagaId } from './saga-id.js';
import { StepFunction } from './step-function.js';
import { StepList } from './step-list.js';
import { compensate, unwind } from './unwind.js';

/** One execution of a saga, inside a workflow: its reversible steps, its decision, and what follows from that. */
export class SagaRun {
  private readonly saga: SagaIdentity;
  private readonly operator: Operator;
  private readonly program: Program;
  private readonly approvals: Approvals;
  private readonly calls: Calls;
  private allowance: Allowance;

  constructor(
    private readonly definition: Definition,
    input: unknown,
    id?: string,
  ) {
    this.saga = { id: sagaId(definition.name, id), name: definition.name, inputHash: hashChain(input) };
    this.operator = new Operator(this.saga);
    this.program = definition.body ? new StepFunction(definition, input) : new StepList(definition, input);
    this.approvals = new Approvals(this.operator, (step) => this.program.mayAsk(step));
    this.calls = new Calls(this.saga);
    this.allowance = new Allowance(definition.budget);
  }

  async run(): Promise<SagaResult<unknown>> {
    const { definition, program, calls } = this;
    const failure = await untilInterrupted(definition.deadline, undefined, () =>
      program.runReversible(this.frame),
    );
    if (calls.refused) throw calls.refused;
    const result = await CancellationScope.nonCancellable(() => this.conclude(failure));
    this.operator.status = 'ended';
    return result;
  }

  private readonly frame = (): Frame => ({
    calls: this.calls,
    approvals: this.approvals,
    allowance: this.allowance,
    budgeted: Boolean(this.definition.budget),
    stage: 0,
    halted: () => false,
    runChild,
  });

  private async conclude(failure?: SagaFailure, confirmed?: boolean): Promise<SagaResult<unknown>> {
    const { saga, operator, program, calls } = this;
    const forwardSteps = program.forwardSteps();
    const kept = failure ? [] : calls.kept.map(({ name }) => name);
    const decided = await write((record) =>
      record.decideSaga(saga, failure ? 'back' : 'forward', forwardSteps, { ...calls.seen, kept, confirmed }),
    );
    // The record was lost, and with it the knowledge of whether another run has undone these steps.
    if (decided.direction === null) return this.conclude(await calls.confirm(this.frame()), true);
    if (decided.direction === 'back') {
      const unaccounted = (recorded: string[]): string[] => program.unaccounted(recorded);
      return unwind({ saga, operator, failure: failure ?? ALREADY_UNDONE, unaccounted }, decided);
    }
    const result = await this.goForward(decided);
    if (result.outcome === 'completed' && (forwardSteps.length > 0 || !decided.closed))
      await write((record) => record.markSaga(saga, 'closed', []));
    return result;
  }

  private async goForward({ kept, strays = [] }: SagaRecord): Promise<SagaResult<unknown>> {
    const { operator, program, calls } = this;
    calls.forward = { kept };
    const left = await operator.insist(strays, compensate);
    if (left.length > 0) return { outcome: 'dismissed', left };

    // This run's results would tell of steps that the saga went on without.
    const excluded = calls.kept.filter(({ name }) => kept?.includes(name) === false);
    const dropped = excluded.map(({ name }) => ({ step: name, message: EXCLUDED }));
    while (dropped.length > 0)
      if ((await operator.park(dropped)) === 'dismiss') return { outcome: 'dismissed', left: dropped };
    return program.finish(this.frame, this.park);
  }

  private readonly park: Park = async ({ failures }) => {
    const left = failures.map(({ step = this.saga.name, message }) => ({ step, message }));
    if ((await this.operator.park(left)) === 'dismiss') return left;
    // The retry would otherwise meet the same spent budget, or the same answer.
    this.allowance = new Allowance();
    for (const { step } of left) this.approvals.reopen(step);
  };
}
