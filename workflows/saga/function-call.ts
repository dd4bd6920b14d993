import { CancellationScope } from '@temporalio/workflow';
import { requirer, resolveStep } from './definition.js';
import type { Definition, StepKind, UntypedStep } from './definition.js';
import type { Frame } from './frame.js';
import { stepName } from './names.js';
import { StepError } from './result.js';
import { bind, record, take } from './take-steps.js';
import type { Task } from './take-steps.js';

/** What only the outermost saga can do. */
export interface Outermost {
  /** Resolves once the saga goes forward, and never if it does not. */
  noReturn(): Promise<void>;
  /** For a step that failed going forward. Resolves when an operator says to retry. */
  stuck(error: StepError): Promise<void>;
}

/** `await` on a native promise leaves no trace, and a failure that nothing waits for must not pass for handled. */
function reporting<T>(promise: Promise<T>, onUse: () => void): Promise<T> {
  return {
    then: (...handlers) => (onUse(), promise.then(...handlers)),
    catch: (handler) => (onUse(), promise.catch(handler)),
    finally: (handler) => (onUse(), promise.finally(handler)),
    [Symbol.toStringTag]: 'Promise',
  };
}

/** One call of a saga's function, with the steps that it starts. */
export class FunctionCall {
  readonly underWay = new Set<Promise<unknown>>();
  /** Whether it may start steps. */
  open = true;
  private readonly names = new Set<string>();
  /** The failures that the function has had no chance to catch, or may not. */
  private readonly uncaught = new Set<StepError>();
  /** The steps that have failed since the function last went on. */
  private readonly failed = new Map<string, StepError>();
  /** In a child: the failure of a step that the saga went forward with. Catching it changes nothing. */
  private keptFailure?: StepError;
  private halted = false;
  private noReturn?: Promise<void>;

  constructor(
    private readonly definition: Definition,
    private readonly frame: () => Frame,
    private readonly outermost?: Outermost,
  ) {}

  /** Settles only once none of its steps is running. */
  async run(input: unknown): Promise<unknown> {
    const steps = {
      step: (name: string, step: UntypedStep) =>
        this.start('step', name, () => ({ ...step, input: () => step.input })),
      each: (name: string, step: UntypedStep) =>
        this.start('each', name, () => ({ ...step, items: () => step.items })),
      approval: (name: string, step: UntypedStep) => this.start('approval', name, () => step),
      pointOfNoReturn: () => (this.noReturn ??= this.pointOfNoReturn()),
    };
    let result: unknown;
    try {
      result = await this.definition.body!(steps, input);
    } catch (error) {
      this.halted = true;
      await this.drain().catch(() => {});
      const { calls, parent } = this.frame();
      const failure = this.keptFailure ?? StepError.from(parent, error);
      calls.caught.forget(failure);
      throw failure;
    }
    this.goOn();
    await this.drain();
    return result;
  }

  /** Lets no more steps start, waits for those under way, and throws any failure that was not caught. */
  async drain(): Promise<void> {
    this.open = false;
    while (this.underWay.size > 0) await Promise.all(this.underWay);
    if (this.uncaught.size > 0) throw StepError.all([...this.uncaught]);
  }

  private async pointOfNoReturn(): Promise<void> {
    this.goOn();
    if (this.outermost) return this.outermost.noReturn();
    const error = new TypeError(
      `Saga "${this.definition.name}": a child saga cannot have a point of no return`,
    );
    throw this.mistake(this.frame().parent, error);
  }

  /** The function goes on in spite of the failures so far, so it has caught them. */
  private goOn(): void {
    const { calls, halted } = this.frame();
    if (this.halted || halted() || CancellationScope.current().consideredCancelled) return;
    for (const [step, error] of this.failed) {
      if (this.uncaught.has(error)) continue;
      calls.caught.add(step, error);
      this.failed.delete(step);
    }
  }

  private mistake(step: string | undefined, cause: unknown): StepError {
    const error = StepError.from(step, cause);
    this.uncaught.add(error);
    this.halted = true;
    return error;
  }

  private start(kind: StepKind, name: string, options: () => UntypedStep): Promise<unknown> {
    let used = false;
    let unheard: StepError | undefined;
    const result = this.bindAndTake(kind, name, options);
    const ended: Promise<unknown> = result
      .catch((error: StepError) => {
        if (!this.open) this.mistake(name, error);
        else if (!used && !this.uncaught.has(error)) this.uncaught.add((unheard = error));
      })
      .then(() => this.underWay.delete(ended));
    this.underWay.add(ended);
    return reporting(result, () => {
      used = true;
      if (unheard) this.uncaught.delete(unheard);
    });
  }

  private async bindAndTake(kind: StepKind, name: string, options: () => UntypedStep): Promise<unknown> {
    const { calls, parent } = this.frame();
    const fullName = stepName(parent, String(name));
    let task: Task | undefined;
    try {
      const require = requirer(this.definition, name);
      require(this
        .open, 'it began after the function had returned or reached its point of no return. Await each');
      require(!this.names.has(fullName), 'the name is used twice');
      this.names.add(fullName);
      task = bind(
        fullName,
        resolveStep(this.definition, kind, name, options(), Boolean(this.noReturn)),
        undefined,
        {},
      );
    } catch (error) {
      throw this.mistake(fullName, error);
    }
    if (!task) return undefined;
    const caught = calls.caught.get(fullName);
    if (caught && !calls.forward?.restOn(fullName)) throw caught;
    try {
      return await (calls.forward && this.outermost ? this.insist(task, this.outermost) : this.attempt(task));
    } catch (error) {
      const failure = StepError.from(fullName, error);
      calls.failed.add(fullName);
      if (calls.forward?.restOn(fullName)) this.keptFailure ??= this.mistake(fullName, failure);
      else this.failed.set(fullName, failure);
      throw failure;
    }
  }

  private async attempt(task: Task): Promise<unknown> {
    const around = this.frame();
    const halted = (): boolean =>
      around.halted() || (around.calls.forward ? Boolean(this.keptFailure) : this.halted);
    const frame = { ...around, halted };
    await record([task], frame);
    this.goOn();
    return take(task, frame);
  }

  /** The function hears only of a failure that the saga can go forward without. */
  private async insist(task: Task, outermost: Outermost): Promise<unknown> {
    for (;;) {
      try {
        return await CancellationScope.nonCancellable(() => this.attempt(task));
      } catch (error) {
        const failure = StepError.from(task.name, error);
        const needed = this.noReturn && !failure.final;
        if (!needed && !this.frame().calls.forward!.restOn(task.name)) throw failure;
        await outermost.stuck(failure);
      }
    }
  }
}
