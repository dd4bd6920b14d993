import { patched } from '@temporalio/workflow';
import { undoes } from './definition.js';
import type { Definition, Results, Step } from './definition.js';
import { sideBySide } from './frame.js';
import type { Frame } from './frame.js';
import { isWithin, stepName } from './names.js';
import type { Missing, Park, Program } from './program.js';
import type { LeftStep, SagaResult, StepError } from './result.js';
import { bind, record, take } from './take-steps.js';

/** Runs a saga that is a list of steps. */
export class StepList implements Program {
  readonly results: Results = {};

  constructor(
    private readonly definition: Definition,
    private readonly input: unknown,
  ) {}

  async runReversible(frame: () => Frame): Promise<void> {
    const { stages, noReturn } = this.definition;
    for (const [index, stage] of stages.slice(0, noReturn).entries()) {
      const steps = this.stepsToTake(stage);
      const around = frame();
      if (steps.length > 0)
        await this.runStage(steps, around.parent === undefined ? { ...around, stage: index } : around);
    }
  }

  forwardSteps(): string[] {
    const { stages, noReturn = stages.length } = this.definition;
    for (const stage of stages.slice(noReturn)) this.stepsToTake(stage);
    return this.unfinished(stages.flat()).map(({ name }) => name);
  }

  async finish(frame: () => Frame, park: Park, missing: Missing): Promise<SagaResult<Results>> {
    const { stages, noReturn = stages.length } = this.definition;
    this.forgetResults(frame().calls.failedKept);
    let left = await this.finishStages(stages.slice(0, noReturn), frame, park);
    for (let error; !left && (error = missing());) left = await park(error);
    left ??= await this.finishStages(stages.slice(noReturn), frame, park);
    return left ? { outcome: 'dismissed', left } : { outcome: 'completed', results: this.results };
  }

  unaccounted(recorded: string[]): string[] {
    const { stages, noReturn = stages.length } = this.definition;
    // Items and children are never on record under their step's name, and another run may have had other ones.
    const unknown = ({ name, action }: Step): boolean => undoes(action) && !recorded.includes(name);
    // Another run may also have gone forward, and taken steps that nothing undoes.
    const steps = [...stages.slice(0, noReturn).flat().filter(unknown), ...stages.slice(noReturn).flat()];
    return steps.map(({ name }) => name);
  }

  mayAsk(step: string): boolean {
    return this.definition.stages
      .flat()
      .some(({ name, action: { kind } }) =>
        kind === 'approval' ? step === name : kind === 'child' && isWithin(step, name),
      );
  }

  /** A child that caught the failure of a kept step has to run again, and so has all that used its result. */
  private forgetResults(failed: string[]): void {
    const { stages } = this.definition;
    const first = stages.findIndex((stage) =>
      stage.some(
        ({ name, action }) => action.kind === 'child' && failed.some((step) => isWithin(step, name)),
      ),
    );
    if (first < 0) return;
    for (const stage of stages.slice(first))
      for (const { name } of this.stepsToTake(stage)) delete this.results[name];
  }

  /** Returns what an operator dismissed. */
  private async finishStages(stages: Step[][], frame: () => Frame, park: Park): Promise<LeftStep[] | void> {
    for (const stage of stages) {
      for (let steps; (steps = this.unfinished(stage)).length > 0;) {
        // Each on its own, so that one whose input cannot be worked out does not hold up the others.
        const branches = steps.map((step) => (branch: Frame) => this.runStage([step], branch));
        const left = await sideBySide(frame(), branches).catch((error: StepError) => park(error));
        if (left) return left;
      }
    }
  }

  private async runStage(steps: Step[], frame: Frame): Promise<void> {
    const { parent } = frame;
    const bound = steps.flatMap((step) => {
      // The outermost names stay as they were given, since open sagas have them in their keys.
      const name = parent === undefined ? step.name : stepName(parent, step.name);
      const task = bind(name, step, this.input, this.results);
      if (!task) this.results[step.name] = undefined;
      return task ? { step, task } : [];
    });
    await record(
      bound.map(({ task }) => task),
      frame,
    );
    await sideBySide(
      frame,
      bound.map(
        ({ step, task }) =>
          async (branch) =>
            (this.results[step.name] = await take(task, branch)),
      ),
    );
  }

  /** A step that was deployed after this run had gone past its place counts as done, with no result. */
  private stepsToTake(stage: Step[]): Step[] {
    const missed = stage.filter(({ patch }) => patch !== undefined && !patched(patch));
    for (const { name } of missed) this.results[name] = undefined;
    return stage.filter((step) => !missed.includes(step));
  }

  private unfinished(steps: Step[]): Step[] {
    return steps.filter(({ name }) => !Object.hasOwn(this.results, name));
  }
}
