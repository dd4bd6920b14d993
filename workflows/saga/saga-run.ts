import { CancellationScope } from '@temporalio/workflow';
import { Allowance } from '../agent/allowance.js';
import { Approvals } from './approvals.js';
import { ALREADY_UNDONE, Calls, REFUSALS } from './calls.js';
import type { Definition } from './definition.js';
import { untilInterrupted } from './frame.js';
import type { Frame } from './frame.js';
import { KeptSteps } from './kept-steps.js';
import { Operator } from './operator.js';
import type { RunOptions } from './options.js';
import type { Park, Program } from './program.js';
import { write } from './record.js';
import type { Opening, SagaIdentity, SagaRecord } from './record.js';
import { StepError } from './result.js';
import type { SagaFailure, SagaResult } from './result.js';
import { runChild } from './run-child.js';
import { baseIdentity, openingOf } from './saga-id.js';
import { StepFunction } from './step-function.js';
import { StepList } from './step-list.js';
import { compensate, unwind } from './unwind.js';

const MISSING = 'An earlier run went forward with this step, and this run has not taken it';
const HELD_UP = 'It may be unfinished, and this run cannot go past the point of no return';

/** One execution of a saga, inside a workflow: its reversible steps, its decision, and what follows from that. */
export class SagaRun {
  private readonly saga: SagaIdentity;
  private readonly opening?: Opening;
  private readonly operator: Operator;
  private readonly program: Program;
  private readonly approvals: Approvals;
  private readonly calls: Calls;
  private allowance: Allowance;

  constructor(
    private readonly definition: Definition,
    input: unknown,
    options: RunOptions,
  ) {
    const base = baseIdentity(definition.name, input, options.id);
    this.opening = openingOf(base, options);
    this.saga = { ...base };
    this.operator = new Operator(this.saga);
    this.program = definition.body ? new StepFunction(definition, input) : new StepList(definition, input);
    this.approvals = new Approvals(this.operator, (step) => this.program.mayAsk(step));
    this.calls = new Calls(this.saga);
    this.allowance = new Allowance(definition.budget);
  }

  async run(): Promise<SagaResult<unknown>> {
    const { definition, opening, program, calls } = this;
    const failure = await untilInterrupted(definition.deadline, undefined, () =>
      opening ? this.openAndRun(opening) : program.runReversible(this.frame),
    );
    if (calls.refused) throw calls.refused;
    const result = await CancellationScope.nonCancellable(() => this.conclude(failure));
    this.operator.status = 'ended';
    return result;
  }

  private async openAndRun(opening: Opening): Promise<void> {
    this.approvals.recall((await this.calls.open(opening)).answers);
    await this.program.runReversible(this.frame);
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
      record.decideSaga(saga, failure ? 'back' : 'forward', forwardSteps, {
        ...calls.seen,
        kept,
        confirmed,
        path: calls.path,
      }),
    );
    // The record was lost, and with it the knowledge of whether another run has undone these steps.
    if (decided.direction === null) return this.conclude(await calls.confirm(this.frame()), true);
    if (decided.direction === 'back') {
      const unaccounted = (recorded: string[]): string[] => program.unaccounted(recorded);
      return unwind({ saga, operator, failure: failure ?? ALREADY_UNDONE, unaccounted }, decided);
    }
    operator.recall(decided.dismissed);
    const result = await this.goForward(decided);
    if (result.outcome === 'completed' && (forwardSteps.length > 0 || !decided.closed))
      await operator.close(calls.path);
    return operator.dismissed.length > 0 ? { outcome: 'dismissed', left: operator.dismissed } : result;
  }

  private async goForward(decided: SagaRecord): Promise<SagaResult<unknown>> {
    const { operator, program, calls } = this;
    const { kept, strays = [], closed, forwardSteps } = decided;
    calls.forward = new KeptSteps(decided);
    calls.caught.suspended = false;
    await operator.insist(strays, compensate, { goesOn: true });
    if (closed && decided.dismissed?.length) return { outcome: 'dismissed', left: operator.dismissed };

    // A dismissal ends the saga here, so the operator also has to hear of the steps that would have followed.
    const otherPath = (steps: string[], message: string): StepError | undefined => {
      if (steps.length === 0) return undefined;
      const heldUp = closed ? [] : forwardSteps.filter((step) => !steps.includes(step));
      return new StepError([
        ...steps.map((step) => ({ cause: 'failed' as const, step, message })),
        ...heldUp.map((step) => ({ cause: 'failed' as const, step, message: HELD_UP })),
      ]);
    };
    // This run's results would tell of steps that the saga went on without.
    const excluded = calls.kept.map(({ name }) => name).filter((name) => kept?.includes(name) === false);
    for (const error = otherPath(excluded, REFUSALS.excluded); error;) {
      const left = await this.park(error);
      if (left) return { outcome: 'dismissed', left };
    }
    return program.finish(this.frame, this.park, () => otherPath(calls.missing, MISSING));
  }

  private readonly park: Park = async ({ failures }) => {
    const left = failures.map(({ step = this.saga.name, message }) => ({ step, message }));
    if ((await this.operator.park(left)) === 'dismiss') return left;
    // The retry would otherwise meet the same spent budget, or the same answer.
    this.allowance = new Allowance();
    for (const { step } of left) this.approvals.reopen(step);
  };
}
