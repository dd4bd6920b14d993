import { CancellationScope } from '@temporalio/workflow';
import type { Duration } from '@temporalio/common';
import type { Approvals } from './approvals.js';
import type { Calls, Spending } from './calls.js';
import type { Definition } from './definition.js';
import { StepError } from './result.js';
import type { SagaFailure } from './result.js';

/** What a step has around it. A child saga shares its parent's calls, and so its record and its direction. */
export interface Frame extends Spending {
  calls: Calls;
  approvals: Approvals;
  /** The full name of the step that runs this saga, if it is a child. */
  parent?: string;
  /** The place in the outermost saga's list. */
  stage: number;
  /** Whether something beside this step has failed, so that it should start nothing more. */
  halted(this: void): boolean;
  runChild(saga: Definition, input: unknown, name: string, frame: Frame): Promise<unknown>;
}

export function requireLive(frame: Frame, step?: string): void {
  if (frame.halted() || CancellationScope.current().consideredCancelled)
    throw new StepError([{ cause: 'cancelled', step, message: 'The step was called off before it began' }]);
}

/** Waits for every branch, so that none is still running when the saga turns back. */
export async function sideBySide(
  frame: Frame,
  branches: ((frame: Frame) => Promise<unknown>)[],
): Promise<void> {
  const errors: StepError[] = [];
  const halted = (): boolean => frame.halted() || (errors.length > 0 && !frame.calls.forward);
  await Promise.all(
    branches.map((branch) =>
      branch({ ...frame, halted }).catch((error: unknown) =>
        errors.push(StepError.from(frame.parent, error)),
      ),
    ),
  );
  if (errors.length > 0) throw StepError.all(errors);
}

/** Runs a saga's reversible steps under its deadline, and returns why it has to turn back, if it has to. */
export function untilInterrupted(
  deadline: Duration | undefined,
  step: string | undefined,
  work: () => Promise<unknown>,
): Promise<SagaFailure | undefined> {
  const outer = CancellationScope.current();
  const scope = new CancellationScope({ cancellable: true, timeout: deadline });
  return scope.run(async () => {
    const failure = await work().then(
      () => undefined,
      (error: unknown) => StepError.from(step, error).failure,
    );
    if (outer.consideredCancelled) return { cause: 'cancelled', step, message: 'The workflow was cancelled' };
    if (scope.consideredCancelled)
      return { cause: 'deadline', step, message: 'The saga passed its deadline' };
    return failure;
  });
}
