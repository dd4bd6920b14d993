import { CancellationScope } from '@temporalio/workflow';
import { Operator } from './operator.js';
import type { SagaIdentity } from './record.js';
import type { SagaResult } from './result.js';
import { compensate, decideBack, unwind } from './unwind.js';

/** Undoes a saga whose workflow died. The reconciler starts it; export it beside your own workflows. */
export function reconcileSaga(saga: SagaIdentity, workflowStatus: string): Promise<SagaResult<undefined>> {
  const operator = new Operator(saga);
  const message =
    workflowStatus === 'REPLACED'
      ? "The saga's workflow ended and was started anew"
      : `The saga's workflow ended as ${workflowStatus}`;
  const { dismissed } = operator;
  const ended = (): SagaResult<undefined> =>
    dismissed.length > 0
      ? { outcome: 'dismissed', left: dismissed }
      : { outcome: 'completed', results: undefined };
  return CancellationScope.nonCancellable(async () => {
    for (;;) {
      const decided = await decideBack(saga, []);
      if (decided.direction === 'back') {
        const failure = { cause: 'abandoned', message } as const;
        return unwind({ saga, operator, failure, unaccounted: () => [saga.name] }, decided);
      }
      operator.recall(decided.dismissed);
      if (decided.closed) return ended();

      const strays = (decided.strays ?? []).filter(
        ({ step }) => !dismissed.some((left) => left.step === step),
      );
      // A reset may have finished the saga while this waited for an operator.
      if ((await operator.insist(strays, compensate, { goesOn: true })).length > 0) continue;
      if (decided.forwardSteps.length === 0) {
        await operator.mark('closed');
        return ended();
      }

      // Only the saga's own code can work out the inputs of the steps that are left.
      const left = decided.forwardSteps.map((step) => ({
        step,
        message: `${message} past the point of no return; reset it to go on`,
      }));
      if ((await operator.park(left)) === 'dismiss') return ended();
    }
  });
}
