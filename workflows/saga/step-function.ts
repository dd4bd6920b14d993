import { CancellationScope, condition } from '@temporalio/workflow';
import type { Definition } from './definition.js';
import type { Frame } from './frame.js';
import { FunctionCall } from './function-call.js';
import type { Missing, Park, Program } from './program.js';
import { StepError } from './result.js';
import type { SagaResult } from './result.js';

/** Runs a saga that is a function. The function pauses at its point of no return while the direction is decided. */
export class StepFunction implements Program {
  private call?: FunctionCall;
  private ending?: { results: unknown } | StepError;
  /** Set while the function is paused, if all has gone well so far. */
  private resume?: () => void;
  private readonly stuck: { error: StepError; retry: () => void }[] = [];

  constructor(
    private readonly definition: Definition,
    private readonly input: unknown,
  ) {}

  async runReversible(frame: () => Frame): Promise<void> {
    const outer = CancellationScope.current();
    // A scope of its own, which a cancellation reaches only up to the point of no return.
    const scope = new CancellationScope({
      cancellable: true,
      parent: new CancellationScope({ cancellable: false }),
    });
    let reversible = true;
    outer.cancelRequested.catch(() => reversible && scope.cancel());
    if (outer.consideredCancelled) return;

    const resume = await new Promise<(() => void) | undefined>((stop) => {
      const pause = (): Promise<void> => new Promise((resolve) => stop(resolve));
      void scope.run(() => this.start(frame, pause)).then(() => stop(undefined));
    });
    const uncaught = await this.call!.drain().catch((error: StepError) => error);
    reversible = false;
    const failure = this.ending instanceof StepError ? this.ending : uncaught;
    if (failure) throw failure;
    // What the function made of a cancellation that it caught is no result to go forward with.
    if (scope.consideredCancelled) this.ending = undefined;
    else this.resume = resume;
  }

  /** The steps that a function would take are not known until it takes them. */
  forwardSteps(): string[] {
    return this.ending && 'results' in this.ending ? [] : [this.definition.name];
  }

  async finish(frame: () => Frame, park: Park, missing: Missing): Promise<SagaResult<unknown>> {
    const { stuck, resume } = this;
    const { calls } = frame();
    const passNoReturn = async (): Promise<void> => {
      const call = this.call!;
      const problem = await call.drain().then(missing, (error: StepError) => error);
      call.open = !problem;
      if (!problem) return;
      this.ending = problem;
      return new Promise(() => {});
    };
    // Steps give their results and their caught failures again, so the function comes back to where it was.
    const again = (): void => {
      calls.restart();
      void this.start(frame, passNoReturn);
    };
    // What the function did after it caught the failure of a kept step does not count.
    if (calls.failedKept.length > 0) again();
    else if (resume) void passNoReturn().then(resume);
    else if (this.forwardSteps().length > 0) again();

    for (;;) {
      await condition(
        () => Boolean(this.ending) || (stuck.length > 0 && stuck.length === this.call!.underWay.size),
      );
      const { ending } = this;
      let error = ending instanceof StepError ? ending : undefined;
      if (ending && 'results' in ending && !(error = missing()))
        return { outcome: 'completed', results: ending.results };
      const left = await park(error ?? StepError.all(stuck.map((step) => step.error)));
      if (left) {
        this.call!.open = false;
        return { outcome: 'dismissed', left };
      }
      if (ending) again();
      for (const { retry } of stuck.splice(0)) retry();
    }
  }

  unaccounted(): string[] {
    return [this.definition.name];
  }

  mayAsk(): boolean {
    return true;
  }

  private async start(frame: () => Frame, noReturn: () => Promise<void>): Promise<void> {
    const stuck = (error: StepError): Promise<void> =>
      new Promise((retry) => this.stuck.push({ error, retry }));
    const call = (this.call = new FunctionCall(this.definition, frame, { noReturn, stuck }));
    this.ending = undefined;
    const ending = await call.run(this.input).then(
      (results) => ({ results }),
      (error: StepError) => error,
    );
    if (call === this.call) this.ending = ending;
  }
}
