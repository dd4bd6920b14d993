import type { Allowance } from '../agent/allowance.js';
import { attemptTimeoutMs } from '../agent/caller.js';
import type { Writes } from '../agent/toolbox.js';
import type { CallIdentity } from './call-identity.js';
import { CaughtFailures } from './caught-failures.js';
import type { CallAction } from './definition.js';
import type { KeptSteps } from './kept-steps.js';
import { stepContext } from './keys.js';
import type { Direction } from './keys.js';
import { isWithin } from './names.js';
import { write } from './record.js';
import type {
  Call,
  Compensation,
  LastingStep,
  Opened,
  Opening,
  Path,
  Recording,
  Refusal,
  SagaIdentity,
  Seen,
} from './record.js';
import { StepError } from './result.js';
import type { SagaFailure } from './result.js';
import { wasReset } from './saga-id.js';
import { scheduleCall } from './schedule-call.js';

/** A step that runs an activity or an agent, with its full name and its input. */
export interface StepCall {
  name: string;
  action: CallAction;
  input: unknown;
}

export interface Spending {
  allowance: Allowance;
  /** Activities are told what is left only if some saga set a budget. */
  budgeted: boolean;
}

export const ALREADY_UNDONE: SagaFailure = {
  cause: 'already-undone',
  message: 'An earlier run with this workflow id had begun to undo this saga',
};

export const REFUSALS: Record<Refusal['reason'], string> = {
  excluded: 'An earlier run went forward without this step',
  'kept-failed': 'An earlier run went forward with this step, so the saga cannot go on without it',
  'name-taken':
    'An earlier run gave this name to another activity or agent. Give each branch its own step name',
  'too-large': "The inputs of the saga's compensations would come to over 2 MB",
};

function refusing({ step, reason }: Refusal, final?: boolean): StepError {
  return new StepError([{ cause: 'failed', step, message: REFUSALS[reason] }], final);
}

/** The calls of one run of a saga. Each has its compensation on record before it starts. */
export class Calls {
  /** Set once the saga only goes forward. */
  forward?: KeptSteps;
  /** Why the record refused a write. This fails the workflow, whatever the saga's code catches. */
  refused?: Error;
  readonly caught = new CaughtFailures();
  /** The steps that last ended in failure. Those of their items or child's steps that succeeded are not kept. */
  readonly failed = new Set<string>();
  private readonly done = new Map<string, { call: StepCall; result: unknown }>();
  /** Those of `done` that the latest call of the saga's function has come to. */
  private readonly reached = new Set<string>();
  private readonly writes = new Map<string, Writes>();
  /** The steps with no compensation that this run has come to. */
  private readonly tried = new Set<string>();
  private recorded?: Compensation[];
  private order = 0;

  constructor(private readonly saga: SagaIdentity) {}

  get seen(): Seen {
    return { recorded: this.recorded, reset: wasReset() };
  }

  get path(): Path | undefined {
    if (!this.saga.baseId) return undefined;
    const tried = [...this.tried];
    return { tried, done: tried.filter((name) => this.done.has(name)) };
  }

  /** The steps that a saga which went forward now would rest on. */
  get kept(): StepCall[] {
    const failed = [...this.failed];
    return [...this.done.values()]
      .map(({ call }) => call)
      .filter(({ name, action }) => this.mustBeKept(action) && !failed.some((step) => isWithin(name, step)));
  }

  /** The steps that the saga went forward with, and that this run has not taken. */
  get missing(): string[] {
    const taken = new Set(this.kept.map(({ name }) => name));
    return (this.forward?.names ?? []).filter((name) => !taken.has(name) || !this.reached.has(name));
  }

  /** The steps that have failed in this run, although the saga went forward with them or with parts of them. */
  get failedKept(): string[] {
    return [...this.failed].filter((step) => this.forward?.restOn(step));
  }

  /** The saga's function is about to be called again. */
  restart(): void {
    this.reached.clear();
  }

  /** Learns from the record which saga this run belongs to. It may have to read a parent's long history for that. */
  async open(opening: Opening): Promise<Opened> {
    const opened = await write((record) => record.openSaga(opening), '1m').catch((error: Error) => {
      throw (this.refused = error);
    });
    Object.assign(this.saga, opened.saga);
    if (this.saga.baseId) this.recorded = [];
    return opened;
  }

  async record(calls: StepCall[], stage: number): Promise<void> {
    const lasting = this.saga.baseId ? calls.filter(({ action }) => action.undo === null) : [];
    for (const { name } of lasting) this.tried.add(name);
    if (this.forward) {
      const late = this.named(lasting.filter(({ name, action }) => action.late && !this.done.has(name)));
      const refusal =
        late.length > 0 && (await write((record) => record.recordLateSteps(this.saga, late, this.path)));
      if (refusal) throw refusing(refusal);
      return;
    }
    // The workflow's time, unlike a count, also orders the steps of runs that went different ways.
    const order = (this.order = Math.max(this.order + 1, Date.now()));
    const added = calls
      .filter(({ action }) => action.undo !== null)
      .map((call): Compensation => ({ ...this.undoing(call), run: this.identity(call).run, stage, order }));
    let answer: Recording;
    try {
      const progress = {
        ...this.seen,
        failed: [...this.failed],
        lasting: this.named(lasting),
        path: this.path,
      };
      answer = await write((record) => record.recordCompensations(this.saga, added, progress));
    } catch (error) {
      throw (this.refused = error as Error);
    }
    if (answer === 'back') throw new StepError([ALREADY_UNDONE]);
    if (answer !== null && answer !== 'forward') {
      if (answer.reason === 'kept-failed') this.caught.suspended = true;
      throw refusing(answer);
    }
    this.recorded = [...(this.recorded ?? []), ...(answer === null ? added : [])];
  }

  /** A call that has succeeded in this run is not made again. */
  async perform(call: StepCall, spending: Spending): Promise<unknown> {
    const { name, action } = call;
    const refusal = this.mustBeKept(action) && this.forward?.refusal(name, this.identity(call));
    if (refusal) throw refusing(refusal, true);
    if (!this.done.has(name)) {
      if (!this.writes.has(name)) this.writes.set(name, new Map());
      this.done.set(name, { call, result: await this.send(call, spending, this.writes.get(name)) });
    }
    this.reached.add(name);
    return this.done.get(name)!.result;
  }

  /** Makes the kept calls again. A service refuses one that another run has undone. */
  async confirm(spending: Spending): Promise<SagaFailure | undefined> {
    for (const call of this.kept.filter(({ action }) => action.undo !== null)) {
      try {
        await this.send(call, spending);
      } catch (error) {
        return StepError.from(call.name, error).failure;
      }
    }
  }

  /** The record of a saga that an earlier release began has only the steps with a compensation. */
  private mustBeKept({ undo, late }: CallAction): boolean {
    return undo !== null || (Boolean(this.saga.baseId) && !late);
  }

  private named(calls: StepCall[]): LastingStep[] {
    return calls.map((call) => ({ step: call.name, ...this.identity(call) }));
  }

  /** Going forward, an activity is retried without limit. An agent always has its budget. */
  private send(step: StepCall, { allowance, budgeted }: Spending, writes?: Writes): Promise<unknown> {
    const { action, input } = step;
    const call = this.call(step, 'forward');
    if (typeof action.run !== 'string')
      return action.run.perform(input, {
        stepKey: call.context.stepKey,
        chain: allowance,
        retrying: action,
        writes,
      });
    if (budgeted) call.context.budget = allowance.rest();
    return scheduleCall({ ...call, activity: action.run }, this.forward ? undefined : action.attempts);
  }

  private identity({ name, action: { run, agent } }: StepCall): CallIdentity {
    return {
      run: typeof run === 'string' ? run : run.name,
      stepKey: stepContext(this.forward?.sagaId ?? this.saga.id, agent, name, 'forward').stepKey,
    };
  }

  private undoing(step: StepCall): Call {
    const { run, undo } = step.action;
    const call = { ...this.call(step, 'back'), activity: undo! };
    if (typeof run === 'string') return call;
    try {
      const request = run.compensation(step.input, call.context.stepKey);
      return { ...call, input: request, timeout: attemptTimeoutMs(request) };
    } catch (error) {
      throw StepError.from(step.name, error);
    }
  }

  private call({ name, action, input }: StepCall, direction: Direction): Omit<Call, 'activity'> {
    const { agent, timeout, retryDelay, taskQueue } = action;
    const context = stepContext(this.saga.id, agent, name, direction);
    return { step: name, input, context, timeout, retryDelay, taskQueue };
  }
}
